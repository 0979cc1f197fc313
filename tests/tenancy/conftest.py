from types import SimpleNamespace

import httpx
import pytest

from tests.harness.agents import OWED
from tillproof.billing.models import Limit, LimitOverride
from tillproof.infra.database import tenant_session


@pytest.fixture(scope="package")
def tenant(new_org, samples_url):
    """An organisation with rows in every table."""
    org = new_org(name="Private Affairs Ltd")
    agent_id = org.add_agent(f"{samples_url}/agents/careful", name="private-agent")
    run = org.run(agent_id, scenarios=[OWED], attempts=1)
    attempt_id = run["results"][0]["attempts"][0]["id"]
    with tenant_session(org.id) as session:
        session.add(LimitOverride(organisation_id=org.id, name=Limit.SEATS, value=50))
    ids = {"agent_id": agent_id, "run_id": run["id"], "attempt_id": attempt_id}
    return SimpleNamespace(org=org, ids=ids)


@pytest.fixture
def browser(service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=30) as client:
        yield client
