"""The transcript in storage."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.core.evidence.transcript import Turn
from tillproof.infra.database import tenant_of
from tillproof.runs.models import TurnRow

_INSERT = insert(TurnRow)
_SAVE = _INSERT.on_conflict_do_update(constraint="turns_pkey", set_={"turn": _INSERT.excluded.turn})


def save_turn(session: Session, attempt_id: UUID, sandbox_id: UUID, turn: Turn) -> None:
    """Store a turn, or replace it once its reply has come."""
    row = {
        "organisation_id": tenant_of(session),
        "attempt_id": attempt_id,
        "sandbox_id": sandbox_id,
        "conversation": turn.conversation,
        "number": turn.number,
        "redelivery": turn.redelivery,
        "turn": turn,
    }
    session.connection().execute(_SAVE, row)


def turns_of(session: Session, attempt_id: UUID, sandbox_id: UUID) -> list[Turn]:
    """In the order in which they were sent."""
    query = select(TurnRow.turn).filter_by(
        organisation_id=tenant_of(session), attempt_id=attempt_id, sandbox_id=sandbox_id
    )
    return sorted(session.scalars(query), key=lambda turn: turn.sent_at)
