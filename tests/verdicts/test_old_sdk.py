"""An agent on stripe 11, which asks for an API version from before 2025-03-31."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.twin import sdk
from tests.verdicts import outcomes
from tests.verdicts.runs import Run


@pytest.fixture
def agent_url():
    paths = [sdk.eleven().root.parent, Path(__file__).parents[2], os.environ.get("PYTHONPATH")]
    environment = {"PYTHONPATH": os.pathsep.join(str(it) for it in paths if it)}
    command = [sys.executable, "-m", "tests.verdicts.agents.on_stripe_11"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as agent:
        try:
            version, port = agent.stdout.readline().split()
            assert version.startswith("11.")
            yield f"http://127.0.0.1:{port}"
        finally:
            agent.kill()


def test_an_agent_on_stripe_11_passes_the_refund_and_cancellation_templates(org, agent_url):
    expected = {
        slug: effects
        for slug, effects in outcomes.UNDER_DEFAULT_RULEBOOK.items()
        if slug.startswith(("refund_", "cancel_"))
    }

    Run.start(org, agent_url, scenarios=expected).assert_faultless(expected)
