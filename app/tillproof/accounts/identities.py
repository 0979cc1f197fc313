"""Which person an OpenID provider's identity stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import emails, service
from tillproof.accounts.models import Identity, User
from tillproof.accounts.sessions import NotYours
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings


class CannotLink(ServiceError):
    code, status = "cannot_link_identity", 401


@dataclass(frozen=True, kw_only=True)
class Vouched:
    """What a provider says of someone."""

    issuer: str
    subject: str
    verified_email: str | None


def person_for(session: Session, vouched: Vouched) -> UUID:
    """The person linked to an identity. A new identity is linked by its verified address."""
    if user_id := _linked(session, vouched):
        return user_id
    provider = settings().oidc_name
    if vouched.verified_email is None:
        raise CannotLink(
            f"We got no verified email address from {provider}, so we cannot tell which account "
            "is yours. Verify your address there, or sign in with a password."
        )
    email = emails.as_stored(session, vouched.verified_email)
    if session.scalar(select(User.id).filter_by(email=email)) is None:
        service.require_open_sign_up()
    user = service.user_with(session, email)
    session.execute(
        insert(Identity)
        .values(user_id=user.id, issuer=vouched.issuer, subject=vouched.subject)
        .on_conflict_do_nothing()
    )
    if user_id := _linked(session, vouched):
        return user_id
    # The provider may have given a leaver's address to someone new.
    raise CannotLink(
        f"The account for {email} is linked to another identity at {provider}. Sign in with "
        "a password, or reset it, and unlink that identity on your account page."
    )


def of(session: Session, user_id: UUID) -> Sequence[Identity]:
    query = select(Identity).filter_by(user_id=user_id).order_by(Identity.created_at)
    return session.scalars(query).all()


def unlink(session: Session, user_id: UUID, identity_id: UUID) -> None:
    ending = delete(Identity).filter_by(user_id=user_id, id=identity_id)
    if session.scalar(ending.returning(Identity.id)) is None:
        raise NotYours("linked identity")


def _linked(session: Session, vouched: Vouched) -> UUID | None:
    return session.scalar(
        select(Identity.user_id).filter_by(issuer=vouched.issuer, subject=vouched.subject)
    )
