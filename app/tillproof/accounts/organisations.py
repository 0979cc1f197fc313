"""The session's organisation, as every feature needs it."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts.access import Suspended
from tillproof.accounts.models import Membership, Organisation, Role, User
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError


class NoSuchOrganisation(ServiceError):
    """Also the answer to a request that was admitted just before its organisation was deleted."""

    code, status = "not_found", 404

    def __init__(self) -> None:
        super().__init__("There is no such organisation. It may have been deleted.")


def current(session: Session) -> Organisation:
    if organisation := session.get(Organisation, tenant_of(session)):
        return organisation
    raise NoSuchOrganisation


def require_active(organisation: Organisation) -> None:
    if organisation.suspended_at:
        raise Suspended


def owner_emails(session: Session) -> Sequence[str]:
    """In the order in which they joined."""
    members = select(User.email).join(Membership).order_by(Membership.created_at)
    owners = members.filter_by(organisation_id=tenant_of(session), role=Role.OWNER)
    return session.scalars(owners).all()
