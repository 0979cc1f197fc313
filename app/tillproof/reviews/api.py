"""Reading only: a decision is a signed-in person's, never a key's."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from tillproof.accounts.auth import KeyToRead
from tillproof.infra.paging import Page, Paging
from tillproof.reviews import service
from tillproof.reviews.schemas import AttemptReview, FlagFilters, FlagOut, RunReview

router = APIRouter(tags=["Reviews"])


class FlagQuery(Paging, FlagFilters):
    pass


@router.get("/flags")
def list_flags(caller: KeyToRead, query: Annotated[FlagQuery, Query()]) -> Page[FlagOut]:
    """Advisory flags on replies, newest first, each with the decision of whoever reviewed it."""
    with caller.session() as session:
        return service.list_flags(session, query, query)


@router.get("/runs/{run_id}/review")
def get_run_review(caller: KeyToRead, run_id: UUID) -> RunReview:
    """Replies are checked after a run has finished. Poll this until `status` is not `waiting`."""
    with caller.session() as session:
        return service.review_of_run(session, run_id)


@router.get("/attempts/{attempt_id}/review")
def get_attempt_review(caller: KeyToRead, attempt_id: UUID) -> AttemptReview:
    """An attempt's flags, and whether a model has evaluated it."""
    with caller.session() as session:
        return service.review_of_attempt(session, attempt_id)
