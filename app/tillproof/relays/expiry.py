"""Removes the calls of workers that died while they waited."""

from sqlalchemy import delete, func, select, text

from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.tables import among
from tillproof.relays.models import RelayCall

_WITH_OLD_CALLS = text("SELECT * FROM cross_tenant.organisations_with_old_calls()")


def forget_old_calls() -> None:
    with shared_session() as session:
        organisation_ids = session.scalars(_WITH_OLD_CALLS).all()
    for organisation_id in organisation_ids:
        old = select(RelayCall.id).where(
            RelayCall.organisation_id == organisation_id, RelayCall.wanted_until < func.now()
        )
        unlocked = old.with_for_update(skip_locked=True)
        with tenant_session(organisation_id) as session:
            session.connection().execute(delete(RelayCall).where(among(RelayCall.id, unlocked)))
