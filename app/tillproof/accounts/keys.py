"""API keys. Only their hashes are kept."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.accounts.models import ApiKey, Organisation, Scope
from tillproof.infra.database import tenant_of, tenant_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.secrets import digest, new_key, organisation_named_by

PREFIX = "tp_"
_LAST_USE_PRECISION = timedelta(minutes=1)
_UNKNOWN = "This API key is not known here. Check the key and the server's URL."


class InvalidApiKey(ServiceError):
    code, status = "invalid_api_key", 401


def create(
    session: Session,
    *,
    name: str,
    scopes: Collection[Scope],
    creator_id: UUID | None = None,
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    """A key's row, and the key itself, which cannot be had again. Every key can read."""
    key = new_key(PREFIX, tenant_of(session))
    row = ApiKey(
        organisation_id=tenant_of(session),
        key_hash=digest(key),
        last_four=key[-4:],
        name=name,
        scopes=[scope for scope in Scope if scope in scopes or scope is Scope.READ],
        creator_id=creator_id,
        expires_at=expires_at,
    )
    session.add(row)
    session.flush()
    audit.record(session, "api_key.created", label(row), scopes=", ".join(row.scopes))
    return row, key


def revoke(session: Session, row: ApiKey, *, reason: str | None = None) -> None:
    if row.revoked_at is None:
        row.revoked_at = datetime.now(UTC)
        audit.record(session, "api_key.revoked", label(row), reason=reason)


def working(session: Session, *, creator_id: UUID | None = None) -> Sequence[ApiKey]:
    """The keys that are neither revoked nor expired, newest first; all, or one person's."""
    query = select(ApiKey).filter_by(organisation_id=tenant_of(session), revoked_at=None)
    query = query.where(ApiKey.expires_at.is_(None) | (ApiKey.expires_at > func.clock_timestamp()))
    if creator_id:
        query = query.filter_by(creator_id=creator_id)
    return session.scalars(query.order_by(ApiKey.created_at.desc())).all()


def label(row: ApiKey) -> str:
    return f"{row.name} (…{row.last_four})"


def authenticate(key: str) -> Caller:
    """Who a key stands for. Raises InvalidApiKey."""
    if (organisation_id := organisation_named_by(key, PREFIX)) is None:
        raise InvalidApiKey(_UNKNOWN)
    with tenant_session(organisation_id) as session:
        query = select(ApiKey, Organisation.suspended_at).join(Organisation)
        if (found := session.execute(query.where(ApiKey.key_hash == digest(key))).first()) is None:
            raise InvalidApiKey(_UNKNOWN)
        (row, suspended_at), now = found, datetime.now(UTC)
        if row.revoked_at or (row.expires_at and row.expires_at <= now):
            ended = "been revoked" if row.revoked_at else "expired"
            raise InvalidApiKey(f"This API key has {ended}. Make a new one in the settings.")
        if row.last_used_at is None or now - row.last_used_at > _LAST_USE_PRECISION:
            row.last_used_at = now
    return Caller(
        organisation_id=organisation_id,
        name=f"API key {label(row)}",
        scopes=frozenset(row.scopes),
        suspended=suspended_at is not None,
    )
