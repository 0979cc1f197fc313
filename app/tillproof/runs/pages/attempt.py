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
from tillproof.core.grading.result import CheckStatus, Verdict
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.catalogue import templates
from tillproof.infra.pages import render
from tillproof.reviews.service import review_of_attempt
from tillproof.runs import results
from tillproof.runs.schemas import AttemptBrief, AttemptOut, RunOut

router = APIRouter()
_SIBLINGS_SHOWN = 10


@dataclass(frozen=True)
class _Event:
    at: datetime
    kind: Literal["message", "action", "reply"]
    item: Turn | Action


@dataclass(frozen=True)
class _Failure:
    title: str
    attempt_id: UUID


@router.get("/attempts/{attempt_id}")
def attempt_page(request: Request, caller: MayRead, attempt_id: UUID) -> Response:
    with caller.session() as session:
        attempt = results.get_attempt(session, attempt_id)
        run = results.get_run(session, attempt.run_id)
        agent_kept = not session.get_one(Agent, run.agent_id).deleted_at
        review = review_of_attempt(session, attempt_id)
    siblings = _siblings(run, attempt)
    first = max(0, min(attempt.number - _SIBLINGS_SHOWN // 2, len(siblings) - _SIBLINGS_SHOWN))
    failed = [check for check in attempt.checks if check.status is CheckStatus.FAILED]
    return render(
        request,
        "runs/attempt.html",
        attempt=attempt,
        run=run,
        review=review,
        agent_kept=agent_kept,
        is_template=attempt.scenario in templates(),
        siblings=siblings[first : first + _SIBLINGS_SHOWN],
        sibling_count=len(siblings),
        next_failure=_next_failure(run, attempt),
        timeline=sorted(_events(attempt), key=lambda event: event.at),
        blamed={number for check in failed for number in check.actions},
        words=Wording(attempt.staged.start) if attempt.staged else None,
    )


def _siblings(run: RunOut, attempt: AttemptOut) -> list[AttemptBrief]:
    """Every attempt of the same scenario, this one included."""
    groups = [
        run.probes,
        *(it.attempts for it in run.results),
        *(it.attempts for it in run.skipped),
    ]
    return next(group for group in groups if any(it.id == attempt.id for it in group))


def _next_failure(run: RunOut, attempt: AttemptOut) -> _Failure | None:
    """The first failed attempt of a later scenario; from one that did not fail, of any."""
    slugs = [result.scenario for result in run.results]
    here = slugs.index(attempt.scenario) if attempt.scenario in slugs else 0
    if attempt.verdict is Verdict.FAIL:
        candidates = run.results[here + 1 :]
    else:
        candidates = run.results[here:] + run.results[:here]
    failures = (
        _Failure(result.title, it.id)
        for result in candidates
        for it in result.attempts
        if it.verdict is Verdict.FAIL
    )
    return next(failures, None)


def _events(attempt: AttemptOut) -> Iterator[_Event]:
    for turn in attempt.transcript:
        yield _Event(turn.sent_at, "message", turn)
        if turn.ended_at:
            yield _Event(turn.ended_at, "reply", turn)
    for action in attempt.actions:
        yield _Event(action.at, "action", action)
