"""An organisation's people and their roles. There is always an owner."""

from uuid import UUID

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.accounts.models import Membership, Role, Scope, User
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.teams import key_rights, organisation
from tillproof.teams.models import Invitation
from tillproof.teams.schemas import MemberOut


class LastOwner(ServiceError):
    code, status = "last_owner", 409

    def __init__(self) -> None:
        super().__init__(
            "An organisation needs an owner, and you are its only one. Make someone else an "
            "owner first, or delete the organisation."
        )


def everyone(session: Session) -> list[MemberOut]:
    """In the order in which they joined."""
    query = (
        select(User.id, User.email, Membership.role, Membership.created_at.label("joined_at"))
        .join(Membership)
        .where(Membership.organisation_id == tenant_of(session))
        .order_by(Membership.created_at)
    )
    return [MemberOut.model_validate(row) for row in session.execute(query)]


def owners(session: Session) -> list[MemberOut]:
    return [member for member in everyone(session) if member.role is Role.OWNER]


def get(session: Session, member_id: UUID | None) -> MemberOut:
    for member in everyone(session):
        if member.id == member_id:
            return member
    raise NotFound("member")


def seats_used(session: Session) -> int:
    """Members, and invitations that can still be accepted."""
    own = tenant_of(session)
    members = select(func.count()).where(Membership.organisation_id == own)
    invited = select(func.count()).where(
        Invitation.organisation_id == own, Invitation.expires_at > func.clock_timestamp()
    )
    return sum(session.scalars(members.union_all(invited)))


def change_role(session: Session, caller: Caller, member_id: UUID, role: Role) -> None:
    organisation.lock_for(session, caller, Scope.ADMINISTER)
    member = get(session, member_id)
    if member.role is role:
        return
    audit.record(session, "member.role_changed", member.email, before=member.role, after=role)
    _take_back(session, member, role)
    session.execute(
        update(Membership)
        .filter_by(organisation_id=tenant_of(session), user_id=member.id)
        .values(role=role)
    )


def remove(session: Session, caller: Caller, member_id: UUID) -> MemberOut:
    organisation.lock_for(session, caller, Scope.ADMINISTER)
    member = get(session, member_id)
    _part_with(session, member, "member.left" if member.id == caller.user_id else "member.removed")
    return member


def leave(session: Session, caller: Caller) -> None:
    organisation.lock_for(session, caller)
    _part_with(session, get(session, caller.user_id), "member.left")


def _part_with(session: Session, member: MemberOut, action: str) -> None:
    audit.record(session, action, member.email, role=member.role)
    _take_back(session, member, None)
    session.execute(
        delete(Membership).filter_by(organisation_id=tenant_of(session), user_id=member.id)
    )


def _take_back(session: Session, member: MemberOut, new_role: Role | None) -> None:
    """End whatever rests on the member's present role and does not fit their new one, or none."""
    if member.role is Role.OWNER:
        if len(owners(session)) == 1:
            raise LastOwner
        sent = delete(Invitation).filter_by(
            organisation_id=tenant_of(session), inviter_id=member.id
        )
        for email in session.scalars(sent.returning(Invitation.email)).all():
            reason = f"{member.email}, who sent it, is no longer an owner"
            audit.record(session, "invitation.withdrawn", email, reason=reason)
    key_rights.confine(session, member, new_role)
