from datetime import UTC, datetime

from tests.tenancy.markup import MARKUP
from tillproof.core.scenarios.format import Scenario
from tillproof.infra.database import tenant_session
from tillproof.scenarios.models import Origin, OwnScenario, ScenarioVersion

PRIVATE = f"private-scenario {MARKUP}"


def definition(rule):
    return Scenario.model_validate(
        {
            "slug": "furnished",
            "title": PRIVATE,
            "rule": rule,
            "start": {"payments": {"lamp": {"description": PRIVATE, "amount": {"minor": 2000}}}},
            "request": {"says": PRIVATE, "reason": PRIVATE, "refund": {"payment": "lamp"}},
        }
    )


def furnish(org, owner, ids):
    """An approved scenario with a newer draft."""
    with tenant_session(org.id) as session:
        own = OwnScenario(
            organisation_id=org.id,
            slug="furnished",
            agent_id=ids["agent_id"],
            origin=Origin.WRITTEN,
            note=PRIVATE,
            version=2,
            approved_version=1,
        )
        session.add(own)
        session.flush()
        of = {"organisation_id": org.id, "scenario_id": own.id, "saved_by": PRIVATE}
        approval = {"approved_by": PRIVATE, "approved_at": datetime.now(UTC)}
        session.add(ScenarioVersion(**of, **approval, version=1, definition=definition(PRIVATE)))
        session.add(ScenarioVersion(**of, version=2, definition=definition(f"{PRIVATE} again")))
        return {"scenario_id": own.id}
