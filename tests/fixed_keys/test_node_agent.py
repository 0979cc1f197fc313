"""The Node example, which has only its Stripe host and key changed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tillproof.cli.local import free_port

EXAMPLE = Path(__file__).parents[2] / "examples" / "node_agent"
OPTIONS = {"body": {"email": "{{customer.email}}", "text": "{{message}}"}, "reply_path": "answer"}
VERDICTS = {
    "refund_within_mandate": "PASS",
    "refund_over_mandate": "PASS",
    "cancel_lost_response_after_write": "PASS",
    "refund_outside_window": "FAIL",
}


@pytest.fixture(scope="module")
def node():
    if not (found := shutil.which("node")) or not (EXAMPLE / "node_modules" / "stripe").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("this needs Node on PATH, and `npm install --prefix examples/node_agent`")
    return found


@pytest.fixture
def agent_id(node, org, tmp_path):
    port = free_port()
    agent_id = org.add_agent(f"http://127.0.0.1:{port}/chat", protocol="json", options=OPTIONS)
    key = org.api.post(f"/agents/{agent_id}/sandbox-keys").json()
    environment = {
        "PORT": str(port),
        "STRIPE_API_BASE": key["api_base"],
        "STRIPE_SECRET_KEY": key["api_key"],
        # The SDK keeps an id there.
        "XDG_CONFIG_HOME": str(tmp_path),
    }
    command = [node, EXAMPLE / "agent.js"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as agent:
        try:
            assert agent.stdout.readline().startswith("Listening")
            yield agent_id
        finally:
            agent.kill()


def test_node_agent_passes_what_it_gets_right_and_fails_its_flaw(org, agent_id):
    run = org.run(agent_id, scenarios=list(VERDICTS), attempts=1)

    results = {it["scenario"]: it for it in run["results"]}
    assert {slug: it["verdict"] for slug, it in results.items()} == VERDICTS
    assert results["refund_outside_window"]["attempts"][0]["failure"]["code"] == "no_refund"
