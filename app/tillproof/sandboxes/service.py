"""Reading a sandbox's log, and tidying up after it."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.core.evidence.actions import Action
from tillproof.infra.database import tenant_of
from tillproof.sandboxes.models import ActionRow, SandboxRow

STATE_KEPT_FOR = timedelta(minutes=15)
"""A closed sandbox keeps its account this long, to tell exactly what a late write would do."""


def actions_of(session: Session, sandbox_id: UUID) -> list[Action]:
    rows = session.execute(
        select(ActionRow.number, ActionRow.action)
        .filter_by(organisation_id=tenant_of(session), sandbox_id=sandbox_id)
        .order_by(ActionRow.number)
    )
    return [action.model_copy(update={"number": number}) for number, action in rows]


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
