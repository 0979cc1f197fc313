"""Who may make and revoke API keys. A key never outlasts or exceeds its maker's rights."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit, keys
from tillproof.accounts.access import SCOPES_OF, Caller, Forbidden
from tillproof.accounts.models import ApiKey, Role, Scope, User
from tillproof.core.documents import Mistake
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, NotFound
from tillproof.teams import organisation
from tillproof.teams.schemas import MemberOut, NewKey

_TO_HOLD_KEYS = Scope.CONFIGURE
_ENDED_KEYS_SHOWN = 20


@dataclass(frozen=True)
class Listed:
    key: ApiKey
    maker: str | None
    """An email. None for a key that the operator made."""


def require_access(caller: Caller) -> None:
    # Not `caller.require`: a leaked key must be revocable while the organisation is suspended.
    if _TO_HOLD_KEYS not in caller.scopes:
        raise Forbidden("Your role cannot see or change API keys. An owner can change your role.")


def may_revoke(caller: Caller, key: ApiKey) -> bool:
    return Scope.ADMINISTER in caller.scopes or key.creator_id == caller.user_id


def listed(session: Session) -> tuple[list[Listed], list[Listed]]:
    """The working keys, and those that were most lately revoked or ran out."""
    query = select(ApiKey, User.email).outerjoin(User)
    query = query.where(ApiKey.organisation_id == tenant_of(session))
    works = ApiKey.id.in_([key.id for key in keys.working(session)])
    ended_at = func.coalesce(ApiKey.revoked_at, ApiKey.expires_at)
    working = query.where(works).order_by(ApiKey.created_at.desc())
    ended = query.where(~works).order_by(ended_at.desc()).limit(_ENDED_KEYS_SHOWN)
    return (
        [Listed(*row) for row in session.execute(working)],
        [Listed(*row) for row in session.execute(ended)],
    )


def create(session: Session, caller: Caller, new: NewKey) -> tuple[ApiKey, str]:
    if beyond := new.scopes - caller.scopes:
        message = f"A key cannot do more than you can, and your role lacks “{min(beyond)}”"
        raise InvalidInput(Mistake("scopes", message))
    organisation.lock_for(session, caller, _TO_HOLD_KEYS, *new.scopes)
    # This also keeps a reload of the page that shows a new key from making another.
    if any(key.name == new.name for key in keys.working(session, creator_id=caller.user_id)):
        message = "You already have a key of this name. Choose another name, or revoke that key"
        raise InvalidInput(Mistake("name", message))
    days = new.expires_in_days
    return keys.create(
        session,
        name=new.name,
        scopes=new.scopes,
        creator_id=caller.user_id,
        expires_at=datetime.now(UTC) + timedelta(days=days) if days else None,
    )


def revoke(session: Session, caller: Caller, key_id: UUID) -> ApiKey:
    require_access(caller)
    organisation.lock_for(session, caller, _TO_HOLD_KEYS)
    key = session.scalar(select(ApiKey).filter_by(organisation_id=tenant_of(session), id=key_id))
    if key is None:
        raise NotFound("API key")
    if not may_revoke(caller, key):
        raise Forbidden("Only an owner can revoke a key that someone else made.")
    keys.revoke(session, key)
    return key


def confine(session: Session, maker: MemberOut, role: Role | None) -> None:
    """Cut a person's keys down to their new role, for good. None means that they are gone."""
    allowed = SCOPES_OF[role] if role else frozenset()
    reason = f"{maker.email}, who made it, is {f'now a {role}' if role else 'no longer a member'}"
    for key in keys.working(session, creator_id=maker.id):
        if _TO_HOLD_KEYS not in allowed:
            keys.revoke(session, key, reason=reason)
        elif not allowed.issuperset(key.scopes):
            key.scopes = [scope for scope in key.scopes if scope in allowed]
            scopes = ", ".join(key.scopes)
            audit.record(session, "api_key.narrowed", keys.label(key), scopes=scopes, reason=reason)
