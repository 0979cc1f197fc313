from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import text

from tillproof.infra.database import shared_session


def organisation_ids() -> Sequence[UUID]:
    with shared_session() as session:
        return session.scalars(text("SELECT * FROM cross_tenant.organisation_ids()")).all()
