from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.auth import MayRead
from tillproof.agents.models import Agent
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import CheckStatus
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.catalogue import templates
from tillproof.infra.pages import render
from tillproof.reviews.service import review_of_attempt
from tillproof.runs import grid, results
from tillproof.runs.schemas import AttemptOut

router = APIRouter()


@dataclass(frozen=True)
class _Event:
    at: datetime
    kind: Literal["message", "action", "reply"]
    item: Turn | Action


@router.get("/attempts/{attempt_id}")
def attempt_page(request: Request, caller: MayRead, attempt_id: UUID) -> Response:
    with caller.session() as session:
        attempt = results.get_attempt(session, attempt_id)
        run = results.get_run_brief(session, attempt.run_id)
        agent_kept = not session.get_one(Agent, run.agent_id).deleted_at
        review = review_of_attempt(session, attempt_id)
        around = grid.around(session, attempt_id)
    failed = [check for check in attempt.checks if check.status is CheckStatus.FAILED]
    return render(
        request,
        "runs/attempt.html",
        attempt=attempt,
        run=run,
        review=review,
        agent_kept=agent_kept,
        is_template=attempt.scenario in templates(),
        siblings=around.siblings,
        sibling_count=around.sibling_count,
        next_failure=around.next_failure,
        timeline=sorted(_events(attempt), key=lambda event: event.at),
        blamed={number for check in failed for number in check.actions},
        words=Wording(attempt.staged.start) if attempt.staged else None,
    )


def _events(attempt: AttemptOut) -> Iterator[_Event]:
    for turn in attempt.transcript:
        yield _Event(turn.sent_at, "message", turn)
        if turn.ended_at:
            yield _Event(turn.ended_at, "reply", turn)
    for action in attempt.actions:
        yield _Event(action.at, "action", action)
