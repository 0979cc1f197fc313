"""Sending invitations. Each holds a seat until it is accepted, withdrawn or out of date."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import audit, emails, organisations
from tillproof.accounts.access import Caller
from tillproof.accounts.models import Role, Scope, User
from tillproof.billing import plans
from tillproof.billing.models import Limit
from tillproof.core.documents import Mistake
from tillproof.infra import mail, rate_limits
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.secrets import digest, new_key
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.teams import members, organisation
from tillproof.teams.models import Invitation
from tillproof.teams.schemas import NewInvitation

LIFETIME = timedelta(days=7)
TOKEN_PREFIX = "inv_"  # noqa: S105
ACCEPT_PATH = "/invitations/accept"
A_ROLE = {Role.OWNER: "an owner", Role.MEMBER: "a member", Role.VIEWER: "a viewer"}
_LETTER = """\
{inviter} has invited you to join an organisation on Tillproof, as {role}.
Tillproof tests whether a customer-service AI agent can be trusted with money.

To accept, open this link. It works once, for {days} days.

{link}

The organisation calls itself "{name}". If you were not expecting this,
ignore it: nothing happens unless you accept.
"""


def pending(session: Session) -> list[tuple[Invitation, str]]:
    """Newest first, each with the email of whoever sent it. Expired ones are among them."""
    query = select(Invitation, User.email).join(User)
    query = query.where(Invitation.organisation_id == tenant_of(session))
    rows = session.execute(query.order_by(Invitation.created_at.desc()))
    return [(invitation, inviter) for invitation, inviter in rows]


def invite(session: Session, caller: Caller, new: NewInvitation) -> Invitation:
    organisations.require_active(organisation.lock_for(session, caller, Scope.ADMINISTER))
    email = emails.as_stored(session, new.email)
    if any(member.email == email for member in members.everyone(session)):
        raise InvalidInput(Mistake("email", "This person is already a member"))
    place = {"organisation_id": tenant_of(session), "email": email}
    earlier = session.scalar(select(Invitation).filter_by(**place))
    if earlier and not earlier.expired:
        message = "This person is already invited. Resend that invitation, or withdraw it"
        raise InvalidInput(Mistake("email", message))
    _require_seat(session)
    invitation = earlier or Invitation(**place)
    invitation.role = new.role
    _send(session, caller, invitation, "invitation.sent")
    return invitation


def resend(session: Session, caller: Caller, invitation_id: UUID) -> Invitation:
    """Send a new link in the caller's name. The earlier link stops working."""
    locked = organisation.lock_for(session, caller, Scope.ADMINISTER)
    invitation = get_or_404(session, Invitation, invitation_id)
    organisations.require_active(locked)
    if invitation.expired:
        _require_seat(session)
    _send(session, caller, invitation, "invitation.resent")
    return invitation


def withdraw(session: Session, caller: Caller, invitation_id: UUID) -> Invitation:
    organisation.lock_for(session, caller, Scope.ADMINISTER)
    invitation = get_or_404(session, Invitation, invitation_id)
    session.delete(invitation)
    audit.record(session, "invitation.withdrawn", invitation.email)
    return invitation


def _require_seat(session: Session) -> None:
    plans.require_room(session, Limit.SEATS, used=members.seats_used(session))


def _send(session: Session, caller: Caller, invitation: Invitation, action: str) -> None:
    inviter, name = members.get(session, caller.user_id), organisations.current(session).name
    # Seats alone stop no spam: withdrawing frees one, and anyone can found more organisations.
    rate_limits.spend("invitations to this address", f"{inviter.id}:{invitation.email}", "5/day")
    rate_limits.spend("invitations from you", str(inviter.id), "50/day")
    rate_limits.spend("invitations from this organisation", str(tenant_of(session)), "100/day")
    token = new_key(TOKEN_PREFIX, tenant_of(session))
    invitation.token_hash, invitation.inviter_id = digest(token), inviter.id
    invitation.expires_at = datetime.now(UTC) + LIFETIME
    session.add(invitation)
    audit.record(session, action, invitation.email, role=invitation.role)
    text = _LETTER.format(
        inviter=inviter.email,
        role=A_ROLE[invitation.role],
        days=LIFETIME.days,
        link=f"{settings().public_url}{ACCEPT_PATH}?token={token}",
        name=name,
    )
    subject = f"{inviter.email} has invited you to Tillproof"
    mail.send(session, to=invitation.email, subject=subject, text=text)
