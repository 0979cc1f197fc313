"""Sign-in links, and the browser sessions that they open."""

from datetime import timedelta
from urllib.parse import urlencode

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tillproof.accounts.models import BrowserSession, Membership, SignInLink, User
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import NotFound
from tillproof.infra.secrets import digest, new_token
from tillproof.infra.settings import settings

LINK_LIFETIME = timedelta(hours=24)
SESSION_LIFETIME = timedelta(days=14)


def create_link(session: Session, *, email: str) -> str:
    """A URL that signs a member of the session's organisation in, once."""
    user_id = session.scalar(
        select(User.id)
        .join(Membership)
        .where(
            User.email == email.strip().lower(), Membership.organisation_id == tenant_of(session)
        )
    )
    if user_id is None:
        raise NotFound("member")
    token = new_token()
    session.add(
        SignInLink(
            token_hash=digest(token),
            user_id=user_id,
            opens_organisation_id=tenant_of(session),
            expires_at=func.now() + LINK_LIFETIME,
        )
    )
    return f"{settings().public_url}/sign-in?{urlencode({'token': token})}"


def redeem_link(session: Session, link_token: str) -> str | None:
    """Spend a link and return a new session's token, or None if it is used, expired or unknown."""
    link = session.scalar(
        delete(SignInLink)
        .where(SignInLink.token_hash == digest(link_token), SignInLink.expires_at > func.now())
        .returning(SignInLink)
    )
    if link is None:
        return None
    token = new_token()
    session.add(
        BrowserSession(
            token_hash=digest(token),
            user_id=link.user_id,
            opens_organisation_id=link.opens_organisation_id,
            expires_at=func.now() + SESSION_LIFETIME,
        )
    )
    return token


def end_session(session: Session, token: str) -> None:
    session.execute(delete(BrowserSession).filter_by(token_hash=digest(token)))
