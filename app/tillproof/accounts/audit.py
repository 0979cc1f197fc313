"""The audit log. An entry commits with the change that it records, or not at all."""

from sqlalchemy.orm import Session

from tillproof.accounts.models import AuditEntry
from tillproof.infra.database import actor_of, tenant_of


def record(session: Session, action: str, subject: str, /, **details: object) -> None:
    """Log that the session's actor did `action` (`agent.created`) to `subject`. Pass no secret."""
    session.add(
        AuditEntry(
            organisation_id=tenant_of(session),
            actor=actor_of(session),
            action=action,
            subject=subject,
            details={name: str(value) for name, value in details.items() if value is not None},
        )
    )
