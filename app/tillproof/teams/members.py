"""An organisation's people and their roles."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts.models import Membership
from tillproof.infra.database import tenant_of
from tillproof.teams.models import Invitation


def seats_used(session: Session) -> int:
    """Members, and invitations that can still be accepted."""
    own = tenant_of(session)
    members = select(func.count()).where(Membership.organisation_id == own)
    invited = select(func.count()).where(
        Invitation.organisation_id == own, Invitation.expires_at > func.clock_timestamp()
    )
    return sum(session.scalars(members.union_all(invited)))
