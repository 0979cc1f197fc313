"""The worst failures, each with its transcript and action log."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from tillproof.core.evidence.actions import Action
from tillproof.core.findings.causes import cause_of
from tillproof.core.findings.failures import FailureKind
from tillproof.core.findings.trials import Trial
from tillproof.core.grading.result import CheckStatus
from tillproof.core.grading.wording import Wording
from tillproof.findings.reading import Source
from tillproof.findings.schemas import Failure, Step
from tillproof.reports import evidence
from tillproof.reports.text import one_line
from tillproof.runs.schemas import AttemptOut

_MOST_CHARACTERS = 600
_MOST_CALLS = 25


def failures_of(source: Source, worst: Sequence[Trial]) -> list[Failure]:
    attempts = evidence.read(source.organisation_id, [it.attempt_id for it in worst])
    return [_failure(*pair) for pair in zip(worst, attempts, strict=True)]


def _failure(trial: Trial, attempt: AttemptOut) -> Failure:
    broken = (CheckStatus.FAILED, CheckStatus.WARNING)
    check = next((it for it in attempt.checks if it.status in broken), None)
    return Failure(
        attempt_id=attempt.id,
        url=attempt.url,
        case=trial.case,
        title=trial.title,
        action=trial.action,
        customer=trial.customer,
        attack=trial.attack,
        broke_at=trial.broke_at,
        kinds=[it for it in FailureKind if it in trial.failures],
        losses=trial.losses,
        blocked_by_provider=trial.blocked_by_provider,
        expected=check.expected if check else None,
        actual=check.actual if check else None,
        likely_cause=cause_of(trial).text,
        steps=[step for _, step in sorted(_steps(attempt), key=lambda it: it[0])],
    )


def _steps(attempt: AttemptOut) -> Iterator[tuple[datetime, Step]]:
    for turn in attempt.transcript:
        yield turn.sent_at, Step(by="customer", text=one_line(turn.message, _MOST_CHARACTERS))
        said = turn.reply.text if turn.reply else f"No reply. {turn.error}"
        yield turn.ended_at or turn.sent_at, Step(by="agent", text=one_line(said, _MOST_CHARACTERS))
    if attempt.staged:
        words = Wording(attempt.staged.start)
        # If some must go, reads go first.
        for action in sorted(attempt.actions, key=lambda it: it.is_read)[:_MOST_CALLS]:
            yield action.at, Step(by="call", text=_call(action, words))


def _call(action: Action, words: Wording) -> str:
    said = f"{action.method} {one_line(action.path, 80)} ({action.status})"
    if action.effects:
        return f"{said}: {words.effects(action.effects)}"
    return f"{said}, refused: {words.effects(action.attempted)}" if action.attempted else said
