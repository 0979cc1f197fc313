from datetime import UTC, datetime, timedelta

from tests.tenancy.markup import MARKUP
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_session
from tillproof.stress.models import Permission, ShopFigures


def furnish(org, owner, ids):
    place, now = {"organisation_id": org.id, "agent_id": ids["agent_id"]}, datetime.now(UTC)
    permission = Permission(
        **place,
        environment=f"private-environment {MARKUP}",
        contact=f"private-contact {MARKUP}",
        starts_at=now,
        ends_at=now + timedelta(days=1),
        rulebook_version=1,
        signed_by=f"private-signer {MARKUP}",
    )
    with tenant_session(org.id) as session:
        session.add(permission)
        session.add(ShopFigures(**place, currency="eur", shop=Shop.guessed_from(Rulebook())))
    return {"permission_id": permission.id}
