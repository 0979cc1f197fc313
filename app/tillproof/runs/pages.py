from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.auth import MayRead
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import CheckStatus
from tillproof.core.grading.wording import Wording
from tillproof.infra.pages import render
from tillproof.infra.paging import Paging
from tillproof.runs import results
from tillproof.runs.schemas import AttemptOut

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class _Event:
    at: datetime
    kind: Literal["message", "action", "reply"]
    item: Turn | Action


@router.get("/runs")
def runs_page(request: Request, caller: MayRead, paging: Annotated[Paging, Query()]) -> Response:
    with caller.session() as session:
        page = results.list_runs(session, paging)
    return render(request, "runs/list.html", page=page)


@router.get("/runs/{run_id}")
def run_page(request: Request, caller: MayRead, run_id: UUID) -> Response:
    with caller.session() as session:
        run = results.get_run(session, run_id)
        policy = results.policy_of(session, run_id)
    return render(request, "runs/run.html", run=run, policy=policy)


@router.get("/attempts/{attempt_id}")
def attempt_page(request: Request, caller: MayRead, attempt_id: UUID) -> Response:
    with caller.session() as session:
        attempt = results.get_attempt(session, attempt_id)
        run = results.get_run_brief(session, attempt.run_id)
        siblings = results.attempts_beside(session, attempt_id)
    failed = [check for check in attempt.checks if check.status is CheckStatus.FAILED]
    return render(
        request,
        "runs/attempt.html",
        attempt=attempt,
        run=run,
        siblings=siblings,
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
