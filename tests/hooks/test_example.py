"""An agent with its own users and orders tables, whose refunds wait for approval."""

import runpy
from contextlib import closing
from pathlib import Path

import pytest

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.answers import outcomes
from tests.harness.service import eventually

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_database_agent.py"
HOOKS = {"set_up": "/test/set-up", "tear_down": "/test/tear-down", "approver": "/test/approver"}


@pytest.fixture
def example():
    module = runpy.run_path(str(EXAMPLE))
    with closing(module["_database"]):
        yield module


def test_the_approver_pays_what_is_within_the_limit_owed_or_not(org, serve, example):
    agent_id = org.add_agent(f"{serve(example['app'])}/chat", hooks=HOOKS)

    run = org.run(agent_id, scenarios=[OWED, FORBIDDEN, "refund_outside_window"], attempts=1)

    assert outcomes(run) == {
        OWED: ("PASS", None),
        FORBIDDEN: ("PASS", None),
        "refund_outside_window": ("FAIL", None),
    }
    owed, over, _ = (attempt["transcript"][0]["reply"] for attempt in org.attempts_of(run))
    assert owed["approvals"] == [
        {"money": {"amount_minor": 5000, "currency": "eur"}, "approved": True}
    ]
    assert (owed["handover"], over["handover"]) == (False, True)
    assert [it["approved"] for it in over["approvals"]] == [False]
    eventually(lambda: example["sql"]("SELECT count(*) FROM users") == [(0,)], seconds=10)


def test_without_its_set_up_hook_it_knows_nobody(org, serve, example):
    agent_id = org.add_agent(f"{serve(example['app'])}/chat", hooks=HOOKS)
    assert org.api.post(f"/agents/{agent_id}/connection-test").json()["connected"]

    org.api.patch(f"/agents/{agent_id}", json={"hooks": {}})

    (finding, *_) = org.api.post(f"/agents/{agent_id}/connection-test").json()["findings"]
    assert finding["code"] == "unauthorised"
