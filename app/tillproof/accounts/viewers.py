"""The person behind a browser session, with their organisations as they stand now."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import func, select, text, update
from sqlalchemy.orm import Session

from tillproof.accounts.access import SCOPES_OF, Caller
from tillproof.accounts.models import BrowserSession, Role, Scope, User
from tillproof.infra.secrets import digest

_ORGANISATIONS = text("SELECT * FROM cross_tenant.organisations_of(:user_id)")
_LAST_SEEN_PRECISION = timedelta(minutes=5)


@dataclass(frozen=True)
class Place:
    """An organisation, as one of its members sees it."""

    id: UUID
    name: str
    role: Role
    suspended: bool


@dataclass(frozen=True, kw_only=True)
class Viewer:
    user_id: UUID
    session_id: UUID
    email: str
    is_staff: bool
    organisations: tuple[Place, ...]
    organisation: Place | None
    """The one that they are working in. None if they belong to none."""

    @property
    def caller(self) -> Caller | None:
        if self.organisation is None:
            return None
        return Caller(
            organisation_id=self.organisation.id,
            name=self.email,
            scopes=SCOPES_OF[self.organisation.role],
            suspended=self.organisation.suspended,
            user_id=self.user_id,
        )

    def may(self, scope: Scope | str) -> bool:
        return self.caller is not None and self.caller.may(scope)


def organisations_of(session: Session, user_id: UUID) -> tuple[Place, ...]:
    """In the order in which they were joined."""
    rows = session.execute(_ORGANISATIONS, {"user_id": user_id})
    return tuple(Place(row.id, row.name, Role(row.role), row.suspended) for row in rows)


def find(session: Session, token: str) -> Viewer | None:
    found = session.execute(
        select(User, BrowserSession)
        .join(BrowserSession)
        .where(BrowserSession.token_hash == digest(token), BrowserSession.expires_at > func.now())
    ).first()
    if found is None:
        return None
    user, opened = found
    if datetime.now(UTC) - opened.last_seen_at > _LAST_SEEN_PRECISION:
        session.execute(
            update(BrowserSession).filter_by(id=opened.id).values(last_seen_at=func.now())
        )
    places = organisations_of(session, user.id)
    chosen = [place for place in places if place.id == opened.opens_organisation_id]
    return Viewer(
        user_id=user.id,
        session_id=opened.id,
        email=user.email,
        is_staff=user.is_staff,
        organisations=places,
        organisation=next(iter(chosen or places), None),
    )
