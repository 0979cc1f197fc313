"""The organisation itself, and the lock under which its people and their rights change."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import audit, organisations
from tillproof.accounts.access import SCOPES_OF, Caller, Forbidden
from tillproof.accounts.models import Membership, Organisation, Scope
from tillproof.billing import plans
from tillproof.teams.schemas import NewName


def lock_for(session: Session, caller: Caller, *needed: Scope) -> Organisation:
    """Take the lock for a person who must still have the `needed` scopes.

    Their request was admitted before the lock, and whoever held it may have demoted them.
    """
    organisation = plans.lock_limits(session)
    role = session.scalar(
        select(Membership.role).filter_by(organisation_id=organisation.id, user_id=caller.user_id)
    )
    if role is None or not SCOPES_OF[role].issuperset(needed):
        raise Forbidden("Your role in this organisation has just changed, so nothing was done.")
    return organisation


def rename(session: Session, caller: Caller, new: NewName) -> None:
    organisation = lock_for(session, caller, Scope.ADMINISTER)
    organisations.require_active(organisation)
    if organisation.name != new.name:
        audit.record(session, "organisation.renamed", new.name, before=organisation.name)
        organisation.name = new.name
