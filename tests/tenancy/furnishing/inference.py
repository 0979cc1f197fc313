from datetime import UTC, datetime
from uuid import uuid4

from tests.tenancy.markup import MARKUP
from tillproof.billing import model_meter
from tillproof.inference.models import OwnModel
from tillproof.infra.database import tenant_session


def furnish(org, owner, ids):
    own = OwnModel(
        organisation_id=org.id,
        provider="compatible",
        model=f"private-model {MARKUP}",
        # The organisation's own agent, so that no test of this model could leave the machine.
        base_url=org.api.get(f"/agents/{ids['agent_id']}").json()["url"],
        saved_at=datetime.now(UTC),
    )
    with tenant_session(org.id) as session:
        session.add(own)
        model_meter.count_draft(session, uuid4())
        model_meter.reserve(session, 100, purpose="test", through_gateway=False)
    return {}
