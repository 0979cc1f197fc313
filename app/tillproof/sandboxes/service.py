"""Reading a sandbox's log, and tidying up after it."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.core.evidence.actions import Action, Outcome
from tillproof.infra.database import tenant_of
from tillproof.sandboxes.models import ActionRow, SandboxRow
from tillproof.sandboxes.sandbox import MAX_CALLS

STATE_KEPT_FOR = timedelta(minutes=15)
"""A closed sandbox keeps its account this long, to tell exactly what a late write would do."""


def actions_of(session: Session, sandbox_id: UUID) -> list[Action]:
    rows = session.execute(
        select(ActionRow.number, ActionRow.action)
        .filter_by(organisation_id=tenant_of(session), sandbox_id=sandbox_id)
        .order_by(ActionRow.number)
    )
    return [action.model_copy(update={"number": number}) for number, action in rows]


def record(session: Session, sandbox_id: UUID, actions: Sequence[Action]) -> None:
    """Add to a sandbox's log the calls that were made elsewhere, as far as it has room."""
    row = session.get_one(SandboxRow, sandbox_id, with_for_update={"key_share": True})
    for action in actions[: max(0, MAX_CALLS - row.calls)]:
        row.calls += 1
        place = {"sandbox_id": sandbox_id, "number": row.calls}
        session.add(ActionRow(organisation_id=tenant_of(session), **place, action=action))
    session.flush()


def record_late(session: Session, sandbox_id: UUID, action: Action) -> None:
    """Note in a closed sandbox a write that a later one took, and that may have been its own."""
    number = session.scalar(
        update(SandboxRow)
        .where(SandboxRow.id == sandbox_id, SandboxRow.calls <= MAX_CALLS)
        .values(calls=SandboxRow.calls + 1, late_write_pending=True)
        .returning(SandboxRow.calls)
    )
    if number:
        late = action.model_copy(
            update={
                "outcome": Outcome.LATE,
                "effects": (),
                "attempted": action.effects or action.attempted,
                "desk": None,
            }
        )
        place = {"sandbox_id": sandbox_id, "number": number}
        session.add(ActionRow(organisation_id=tenant_of(session), **place, action=late))


def with_late_writes(session: Session) -> list[UUID]:
    """The sandboxes whose attempts have yet to take in a late write."""
    query = select(SandboxRow.id).where(
        SandboxRow.organisation_id == tenant_of(session), SandboxRow.late_write_pending
    )
    return list(session.scalars(query))


def settle_late_writes(session: Session, sandbox_ids: list[UUID]) -> None:
    session.execute(
        update(SandboxRow)
        .where(SandboxRow.organisation_id == tenant_of(session), SandboxRow.id.in_(sandbox_ids))
        .values(late_write_pending=False)
    )


def drop_old_state(session: Session, *, keep: list[UUID]) -> None:
    """Drop the accounts of long-closed sandboxes, other than those that await grading."""
    session.execute(
        update(SandboxRow)
        .where(
            SandboxRow.organisation_id == tenant_of(session),
            SandboxRow.holds_state,
            SandboxRow.closed_at < func.now() - STATE_KEPT_FOR,
            SandboxRow.id.not_in(keep),
        )
        .values(state=None, holds_state=False)
    )
