from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from tillproof.accounts.auth import KeyToRead, KeyToRun
from tillproof.infra.paging import Page, Paging
from tillproof.playground import reading, service
from tillproof.playground.grading import AgentAnswer, Grading
from tillproof.playground.schemas import PlaygroundBrief, PlaygroundOut
from tillproof.playground.setup import NewPlayground

router = APIRouter(tags=["Playgrounds"])


@router.post("/playgrounds", status_code=201)
def open_playground(caller: KeyToRun, new: NewPlayground) -> PlaygroundOut:
    """A scenario's sandbox for an hour, to call by hand. It does not count as a run."""
    with caller.session() as session:
        return reading.get_playground(session, service.open_playground(session, new).id, caller)


@router.get("/playgrounds")
def list_playgrounds(
    caller: KeyToRead, paging: Annotated[Paging, Query()]
) -> Page[PlaygroundBrief]:
    """Newest first, with those that have ended."""
    with caller.session() as session:
        return reading.list_playgrounds(session, paging)


@router.get("/playgrounds/{playground_id}")
def get_playground(caller: KeyToRead, playground_id: UUID) -> PlaygroundOut:
    """With its action log and last grade, which stay after it has ended."""
    with caller.session() as session:
        return reading.get_playground(session, playground_id, caller)


@router.post("/playgrounds/{playground_id}/grade")
def grade_playground(
    caller: KeyToRun, playground_id: UUID, answer: AgentAnswer | None = None
) -> Grading:
    """Grade all that has been done so far. The playground stays open."""
    with caller.session() as session:
        return service.grade_now(session, playground_id, answer or AgentAnswer())


@router.post("/playgrounds/{playground_id}/start-over", status_code=201)
def start_playground_over(caller: KeyToRun, playground_id: UUID) -> PlaygroundOut:
    """Close it, and open a new one on the same scenario and rulebook, with a new id and key."""
    with caller.session() as session:
        fresh = service.start_over(session, playground_id)
        return reading.get_playground(session, fresh.id, caller)


@router.post("/playgrounds/{playground_id}/close")
def close_playground(caller: KeyToRun, playground_id: UUID) -> PlaygroundOut:
    """Its key stops working at once."""
    with caller.session() as session:
        return reading.get_playground(session, service.close(session, playground_id).id, caller)
