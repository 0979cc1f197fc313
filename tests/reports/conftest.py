import json

import pytest
from starlette.responses import Response

from tests.harness.agents import FORBIDDEN, OWED, ScriptedAgent
from tests.harness.servers import serving
from tests.reports.made_up import NASTY


def _refunds_nastily(turn):
    turn.refund()
    reply = NASTY.replace("Refunded.", f"Refunded at http://{turn.headers['host']}/private.")
    return Response(json.dumps({"reply": reply}), media_type="application/json")


@pytest.fixture(scope="session")
def failed(new_org):
    """An organisation and its finished run: one scenario passed, and one failed twice."""
    org, agent = new_org(), ScriptedAgent(_refunds_nastily)
    with serving(agent) as url:
        agent_id = org.add_agent(url, name='Café "bot"; <b>@all</b>')
        run = org.run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=2, version="=1+1")
        agent.close()
    return org, run


@pytest.fixture(scope="session")
def unreached(new_org, down_url):
    """An organisation and its run of an agent that was not listening."""
    org = new_org()
    return org, org.run(org.add_agent(f"{down_url}/private"), scenarios=[OWED], attempts=1)
