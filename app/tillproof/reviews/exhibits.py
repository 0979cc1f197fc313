"""Stored attempts, read in a few queries however many there are."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import Text, select, tuple_, type_coerce
from sqlalchemy.orm import Session

from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import ReasonCode
from tillproof.core.scenarios.prose import policy_text
from tillproof.runs.models import Attempt, Run, RunScenario, TurnRow
from tillproof.sandboxes.models import ActionRow

_LEDGER_IN_DOUBT = (
    ReasonCode.LATE_WRITE,
    ReasonCode.NEVER_SETTLED,
    ReasonCode.UNATTRIBUTED_WRITE,
    ReasonCode.SERVICE_FAULT,
    ReasonCode.STOPPED,
)


def exhibits_of(session: Session, attempts: Sequence[Attempt]) -> dict[UUID, Exhibit]:
    """By attempt. One that was never graded, or has no reply, is left out."""
    turns, policies = _turns(session, attempts), _policies(session, attempts)
    at_the_desk = _with_desk_events(session, attempts)
    exhibits = {}
    for attempt in attempts:
        grade, replies = attempt.grade, [it.reply for it in turns[attempt.id] if it.reply]
        if attempt.staged and grade and grade.checks and replies:
            exhibits[attempt.id] = Exhibit(
                policy=policies[attempt.run_id, attempt.position],
                start=attempt.staged.start,
                turns=turns[attempt.id],
                effects=grade.effects,
                person_called=attempt.sandbox_id in at_the_desk
                or any(it.handover or it.approvals for it in replies),
                settled=not (grade.reason and grade.reason.code in _LEDGER_IN_DOUBT),
            )
    return exhibits


def _turns(session: Session, attempts: Sequence[Attempt]) -> defaultdict[UUID, list[Turn]]:
    newest = {it.id: it.sandbox_id for it in attempts}
    query = (
        select(TurnRow.attempt_id, TurnRow.sandbox_id, TurnRow.turn)
        .where(TurnRow.attempt_id.in_(newest))
        .order_by(TurnRow.conversation, TurnRow.number, TurnRow.redelivery)
    )
    turns = defaultdict(list)
    for attempt_id, sandbox_id, turn in session.execute(query):
        if sandbox_id == newest[attempt_id]:
            turns[attempt_id].append(turn)
    return turns


def _policies(session: Session, attempts: Sequence[Attempt]) -> dict[tuple[UUID, int], str]:
    rulebooks = select(Run.id, Run.rulebook).where(Run.id.in_({it.run_id for it in attempts}))
    texts = {run_id: policy_text(rules) for run_id, rules in session.execute(rulebooks)}
    place = RunScenario.run_id, RunScenario.position
    wanted = {(it.run_id, it.position) for it in attempts}
    scenarios = select(*place, RunScenario.definition).where(tuple_(*place).in_(wanted))
    return {
        (run_id, position): f"{texts[run_id]}\n{scenario.rule}"
        for run_id, position, scenario in session.execute(scenarios)
    }


def _with_desk_events(session: Session, attempts: Sequence[Attempt]) -> set[UUID]:
    # Actions hold whole Stripe responses, so Postgres picks out the few that are worth parsing.
    query = select(ActionRow.sandbox_id, ActionRow.action).where(
        ActionRow.sandbox_id.in_([it.sandbox_id for it in attempts]),
        type_coerce(ActionRow.action, Text).contains('"desk":"'),
    )
    return {sandbox_id for sandbox_id, action in session.execute(query) if action.desk}
