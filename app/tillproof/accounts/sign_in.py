"""Signing in with a single-use link, or with a password."""

from datetime import timedelta
from urllib.parse import urlencode
from uuid import UUID

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import emails, passwords, throttles
from tillproof.accounts.models import Membership, SignInLink, User
from tillproof.infra.database import shared_session, tenant_of
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.infra.fields import Input, Label
from tillproof.infra.secrets import digest, new_token
from tillproof.infra.settings import settings

LINK_LIFETIME = timedelta(hours=24)


class EmailAndPassword(Input):
    email: Label
    password: str


class WrongPassword(ServiceError):
    """Also the answer for an address that has no account, or no password."""

    code, status = "wrong_password", 401

    def __init__(self) -> None:
        super().__init__("That email address and password do not match.")


class LinkSpent(ServiceError):
    code, status = "link_spent", 401


def create_link(session: Session, *, email: str) -> str:
    """A URL that signs a member of the session's organisation in, once."""
    email = emails.as_stored(session, email)
    user_id = session.scalar(
        select(User.id)
        .join(Membership)
        .where(User.email == email, Membership.organisation_id == tenant_of(session))
    )
    if user_id is None:
        raise NotFound("member")
    return link_for(session, user_id, organisation_id=tenant_of(session))


def link_for(session: Session, user_id: UUID, *, organisation_id: UUID | None = None) -> str:
    """A URL that signs someone in, once. They need belong to no organisation."""
    token = new_token()
    session.add(
        SignInLink(
            token_hash=digest(token),
            user_id=user_id,
            opens_organisation_id=organisation_id,
            expires_at=func.now() + LINK_LIFETIME,
        )
    )
    return f"{settings().public_url}/sign-in?{urlencode({'token': token})}"


def redeem_link(session: Session, token: str) -> SignInLink:
    """Spend a link. Raises LinkSpent if it is used, expired or unknown."""
    live = (SignInLink.token_hash == digest(token), SignInLink.expires_at > func.now())
    # The person first, as a change of password takes them, or the two could deadlock.
    session.execute(
        select(User.id).join(SignInLink).where(*live).with_for_update(of=User, key_share=True)
    )
    if link := session.scalars(delete(SignInLink).where(*live).returning(SignInLink)).first():
        return link
    raise LinkSpent("This sign-in link has been used already, or has expired.")


def authenticate(session: Session, given: EmailAndPassword) -> User:
    """The person with this password, locked so that it stays theirs until the commit.

    Call it first in its session, which then holds no connection while the hash is worked out.
    """
    with shared_session() as glance:
        email = emails.as_stored(glance, given.email)
        checked = glance.scalar(select(User.password_hash).filter_by(email=email))
    throttles.spend_guess(email)
    if not passwords.matches(checked, given.password):
        raise WrongPassword
    user = session.scalar(select(User).filter_by(email=email).with_for_update(key_share=True))
    if user is None or user.password_hash is None:
        raise WrongPassword
    if user.password_hash != checked and not passwords.matches(user.password_hash, given.password):
        raise WrongPassword
    if passwords.is_outdated(user.password_hash):
        user.password_hash = passwords.hash_of(given.password)
    throttles.forgive_guesses(user.email)
    return user
