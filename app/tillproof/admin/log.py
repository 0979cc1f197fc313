"""The staff log. The runtime role can add entries, but not change or remove them."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.admin.models import StaffLogEntry
from tillproof.infra.paging import Paging


def record(session: Session, actor: str, action: str, subject: str, /, **details: object) -> None:
    shown = {name: str(value) for name, value in details.items() if value is not None}
    session.add(StaffLogEntry(actor=actor, action=action, subject=subject, details=shown))


def entries(session: Session, paging: Paging) -> tuple[Sequence[StaffLogEntry], str | None]:
    """One page, newest first, and the next page's cursor."""
    query = select(StaffLogEntry).order_by(StaffLogEntry.created_at.desc())
    if paging.cursor and (seen := session.get(StaffLogEntry, paging.cursor)):
        query = query.where(StaffLogEntry.created_at < seen.created_at)
    rows = session.scalars(query.limit(paging.limit + 1)).all()
    page = rows[: paging.limit]
    return page, str(page[-1].id) if len(rows) > len(page) else None
