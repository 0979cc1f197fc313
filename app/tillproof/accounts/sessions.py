"""Browser sessions: opening, listing and ending them."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from tillproof.accounts import viewers
from tillproof.accounts.models import BrowserSession, User
from tillproof.infra.errors import ServiceError
from tillproof.infra.secrets import digest, new_token

LIFETIME = timedelta(days=14)
# In this order, since each browser also names those that it descends from.
_BROWSERS = {
    "Edg": "Edge",
    "OPR/": "Opera",
    "Firefox/": "Firefox",
    "FxiOS/": "Firefox",
    "Chrome/": "Chrome",
    "CriOS/": "Chrome",
    "Safari/": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "CrOS": "ChromeOS",
    "Macintosh": "macOS",
    "Linux": "Linux",
}


class NotYours(ServiceError):
    """The same whether it is someone else's or does not exist."""

    code, status = "not_found", 404

    def __init__(self, what: str) -> None:
        super().__init__(f"Your account has no such {what}.")


def start(
    session: Session, user_id: UUID, *, organisation_id: UUID | None, user_agent: str, address: str
) -> str:
    """A new session's token. It opens `organisation_id`, or else the one last worked in."""
    user = session.get_one(User, user_id)
    user.last_organisation_id = organisation_id or user.last_organisation_id
    token = new_token()
    session.add(
        BrowserSession(
            token_hash=digest(token),
            user_id=user_id,
            opens_organisation_id=user.last_organisation_id,
            expires_at=func.now() + LIFETIME,
            user_agent=_tidied(user_agent),
            address=_tidied(address),
        )
    )
    return token


def switch(session: Session, viewer: viewers.Viewer, organisation_id: UUID) -> None:
    """Work in another organisation, now and at the next sign-in."""
    if all(it.id != organisation_id for it in viewers.organisations_of(session, viewer.user_id)):
        raise NotYours("organisation")
    session.execute(
        update(User).filter_by(id=viewer.user_id).values(last_organisation_id=organisation_id)
    )
    session.execute(
        update(BrowserSession)
        .filter_by(id=viewer.session_id)
        .values(opens_organisation_id=organisation_id)
    )


def of(session: Session, user_id: UUID) -> Sequence[BrowserSession]:
    """The most recently used first."""
    return session.scalars(
        select(BrowserSession)
        .where(BrowserSession.user_id == user_id, BrowserSession.expires_at > func.now())
        .order_by(BrowserSession.last_seen_at.desc())
    ).all()


def end(session: Session, token: str) -> None:
    session.execute(delete(BrowserSession).filter_by(token_hash=digest(token)))


def revoke(session: Session, user_id: UUID, session_id: UUID) -> None:
    ending = delete(BrowserSession).filter_by(user_id=user_id, id=session_id)
    if session.scalar(ending.returning(BrowserSession.id)) is None:
        raise NotYours("session")


def revoke_all(session: Session, user_id: UUID, *, but: UUID | None = None) -> None:
    session.execute(
        delete(BrowserSession).where(BrowserSession.user_id == user_id, BrowserSession.id != but)
    )


def browser_named_by(user_agent: str) -> str:
    """Such as "Firefox on Windows"."""
    browser = next((name for sign, name in _BROWSERS.items() if sign in user_agent), None)
    system = next((name for sign, name in _SYSTEMS.items() if sign in user_agent), None)
    return " on ".join(filter(None, [browser or "Unknown browser", system]))


def _tidied(header: str) -> str:
    return "".join(filter(str.isprintable, header[:300]))
