"""Accepting an invitation."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import exists, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import audit, organisations, passwords
from tillproof.accounts.access import Forbidden
from tillproof.accounts.models import Membership, Role, User
from tillproof.billing import plans
from tillproof.billing.models import Limit
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.fields import Input
from tillproof.infra.secrets import digest, organisation_named_by
from tillproof.teams import members
from tillproof.teams.invitations import TOKEN_PREFIX
from tillproof.teams.models import Invitation


class InvitationEnded(ServiceError):
    code, status = "invitation_ended", 404

    def __init__(self) -> None:
        super().__init__(
            "This invitation has been used, withdrawn or replaced by a newer one, or it has "
            "expired. Ask whoever invited you to send another."
        )


class AlreadyRegistered(ServiceError):
    code, status = "already_registered", 409


class NoSeat(ServiceError):
    code, status = "no_seat", 409


class Newcomer(Input):
    password: passwords.Password


@dataclass(frozen=True, kw_only=True)
class Offer:
    """An invitation, as whoever holds its link may see it."""

    organisation_id: UUID
    organisation_name: str
    email: str
    role: Role
    inviter: str
    has_account: bool


def organisation_of(token: str) -> UUID:
    """The organisation that a link claims, in whose session the other functions check it."""
    if organisation_id := organisation_named_by(token, TOKEN_PREFIX):
        return organisation_id
    raise InvitationEnded


def offer(session: Session, token: str) -> Offer:
    invitation = _find(session, token)
    return Offer(
        organisation_id=invitation.organisation_id,
        organisation_name=organisations.current(session).name,
        email=invitation.email,
        role=invitation.role,
        inviter=session.get_one(User, invitation.inviter_id).email,
        has_account=bool(session.scalar(select(exists().where(User.email == invitation.email)))),
    )


def accept(session: Session, token: str, user_id: UUID) -> None:
    """Spend the invitation on the person whom it names. One who is a member keeps their role."""
    plans.lock_limits(session)
    invitation = _find(session, token)
    if session.get_one(User, user_id).email != invitation.email:
        raise Forbidden(f"This invitation is for {invitation.email}. Sign in with that address.")
    session.delete(invitation)
    present = [member.id for member in members.everyone(session)]
    if user_id in present:
        return
    # The invitation held a seat, but the plan may have shrunk since.
    if len(present) >= plans.terms(session).limits[Limit.SEATS]:
        raise NoSeat(
            "This organisation's plan has no free seat just now. Ask whoever invited you to make "
            "room, then open this link again."
        )
    session.add(
        Membership(organisation_id=tenant_of(session), user_id=user_id, role=invitation.role)
    )
    audit.record(session, "member.joined", invitation.email, role=invitation.role)


def accept_as_newcomer(session: Session, token: str, *, password_hash: str) -> UUID:
    """Make the invited person's account, and accept. An account that exists is never touched."""
    email = _find(session, token).email
    new = insert(User).values(email=email).on_conflict_do_nothing()
    user: User | None = session.scalar(new.returning(User))
    if user is None:
        raise AlreadyRegistered(f"{email} already has an account. Sign in to accept.")
    passwords.store(session, user, password_hash)
    accept(session, token, user.id)
    return user.id


def _find(session: Session, token: str) -> Invitation:
    query = select(Invitation).filter_by(
        organisation_id=tenant_of(session), token_hash=digest(token)
    )
    invitation = session.scalar(query.execution_options(populate_existing=True))
    if invitation is None or invitation.expired:
        raise InvitationEnded
    return invitation
