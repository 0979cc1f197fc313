from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from tillproof.accounts.auth import KeyToRead
from tillproof.comparisons import service
from tillproof.comparisons.schemas import Against, Comparison

router = APIRouter(tags=["Runs"])


@router.get("/runs/{run_id}/comparison")
def compare_run(
    caller: KeyToRead, run_id: UUID, against: Annotated[Against, Query()]
) -> Comparison:
    """What changed since a baseline. 404 `no_baseline` without one; 409 while either is open."""
    with caller.session() as session:
        return service.compare(session, run_id, baseline=against.baseline)
