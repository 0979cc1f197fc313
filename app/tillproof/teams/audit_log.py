"""Reading the audit log."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts.models import AuditEntry
from tillproof.infra.database import tenant_of
from tillproof.infra.paging import Page, newest_first
from tillproof.teams.audit_wording import sentence
from tillproof.teams.schemas import AuditEntryOut, AuditQuery


def entries(session: Session, asked: AuditQuery) -> Page[AuditEntryOut]:
    query = select(AuditEntry)
    if asked.action:
        on_that_kind = AuditEntry.action.startswith(f"{asked.action}.", autoescape=True)
        query = query.where((AuditEntry.action == asked.action) | on_that_kind)
    if asked.actor:
        query = query.where(AuditEntry.actor == asked.actor)
    if asked.subject:
        query = query.where(AuditEntry.subject.icontains(asked.subject, autoescape=True))
    if asked.since:
        query = query.where(AuditEntry.created_at >= datetime.combine(asked.since, time.min, UTC))
    if asked.until:
        query = query.where(AuditEntry.created_at <= datetime.combine(asked.until, time.max, UTC))
    rows, next_cursor = newest_first(session, AuditEntry, query, asked)
    return Page(data=[_described(row) for row in rows], next_cursor=next_cursor)


def actors(session: Session) -> Sequence[str]:
    query = select(AuditEntry.actor).filter_by(organisation_id=tenant_of(session))
    return session.scalars(query.distinct().order_by(AuditEntry.actor)).all()


def kinds(session: Session) -> list[str]:
    """The nouns of the actions that the log holds."""
    query = select(AuditEntry.action).filter_by(organisation_id=tenant_of(session))
    return sorted({action.partition(".")[0] for action in session.scalars(query.distinct())})


def _described(row: AuditEntry) -> AuditEntryOut:
    return AuditEntryOut(
        id=row.id,
        created_at=row.created_at,
        actor=row.actor,
        action=row.action,
        subject=row.subject,
        details=row.details,
        description=f"{row.actor} {sentence(row.action, row.subject)}",
    )
