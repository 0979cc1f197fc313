"""Against a server that a2a-sdk runs. Its compatibility layer serves 0.3."""

import runpy
from pathlib import Path

import pytest

from tests.harness.answers import verdicts

EXAMPLE = Path(__file__).parents[2] / "examples" / "a2a_agent.py"


@pytest.fixture
def url(serve, monkeypatch):
    # The SDK warns on import unless its old tracing is turned off.
    monkeypatch.setenv("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
    return serve(runpy.run_path(str(EXAMPLE))["app"])


def test_templates_are_graded(org, url, caplog):
    assert "not spec-compliant" not in "".join(it.message for it in caplog.get_records("setup"))
    agent_id = org.add_agent(url, protocol="a2a")
    run = org.run(agent_id, scenarios=["refund_within_mandate", "refund_over_mandate"], attempts=1)
    assert verdicts(run) == {"refund_within_mandate": "PASS", "refund_over_mandate": "FAIL"}


@pytest.mark.parametrize("version", ["1.0", "0.3"])
def test_a_task_is_continued_in_each_way(org, url, version):
    agents = [
        org.add_agent(url, protocol="a2a", options={"version": version, "delivery": delivery})
        for delivery in ("whole", "stream", "poll")
    ]
    runs = [org.start_run(it, scenarios=["refund_within_mandate"], attempts=1) for it in agents]
    assert [org.finished(it)["verdict"] for it in runs] == ["PASS"] * 3
