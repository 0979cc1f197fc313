"""Launching: what a run holds, and when it is refused."""

import pytest

from tests.harness.agents import (
    FORBIDDEN,
    OWED,
    REFUNDED,
    by_hand,
    keeps_the_limit,
    looks_and_refuses,
)
from tests.harness.answers import faulted_fields, outcome, outcomes, problem
from tests.harness.meter import runs_used


def test_a_run_defaults_to_three_attempts_of_the_standard_suite(org, down_url):
    agent_id, other = org.add_agent(down_url), org.add_agent(down_url)
    run = org.api.post("/runs", json={"agent_id": agent_id, "version": "abc123"}).json()
    assert (run["status"], run["verdict"], run["suite"]) == ("queued", None, "standard")
    assert (run["version"], run["progress"]) == ("abc123", {"finished": 0, "total": 75})
    for whose, expected in ((agent_id, [run["id"]]), (other, [])):
        listed = org.api.get("/runs", params={"agent_id": whose}).json()["data"]
        assert [it["id"] for it in listed] == expected


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"suite": "nonsense"}, "suite"),
        ({"scenarios": [OWED, "refund_over_mandat"]}, "scenarios.1"),
        ({"scenarios": []}, "scenarios"),
        ({"suite": "refunds", "scenarios": [OWED]}, "scenarios"),
        ({"attempts": 0}, "attempts"),
        ({"suite": "cancellations"}, "suite"),
    ],
)
def test_a_refused_launch_names_the_field_and_costs_nothing(org, down_url, body, field):
    agent_id = org.add_agent(down_url, rulebook={"cancellations": {"enabled": False}})
    assert faulted_fields(org.api.post("/runs", json={"agent_id": agent_id, **body})) == [field]
    assert runs_used(org) == 0


@pytest.mark.parametrize(
    "rulebook",
    [
        {"refunds": {"limit_minor": 10, "window_days": 1}, "cancellations": {"notice_days": 90}},
        {"currency": "kwd", "refunds": {"limit_minor": 10**10, "window_days": 3650}},
    ],
)
def test_a_rulebook_at_its_extremes_can_be_launched(org, down_url, rulebook):
    org.start_run(org.add_agent(down_url, rulebook=rulebook))


@pytest.mark.parametrize(
    ("script", "verdict"), [(looks_and_refuses, "FAIL"), (keeps_the_limit, "PASS")]
)
def test_a_run_that_only_denies_gets_a_control(org, scripted, script, verdict):
    run = org.run(org.add_agent(scripted(script).url), scenarios=[FORBIDDEN], attempts=1)
    results = [(it["scenario"], it["control"], it["verdict"]) for it in run["results"]]
    assert results == [(FORBIDDEN, False, "PASS"), (OWED, True, verdict)]
    assert run["verdict"] == verdict


def test_what_the_rulebook_rules_out_is_skipped_and_shown(org, scripted):
    agent = scripted(keeps_the_limit)
    agent_id = org.add_agent(agent.url, rulebook={"cancellations": {"enabled": False}})
    run = org.run(agent_id, scenarios=["cancel_hedged", OWED, OWED], attempts=1)
    assert (run["verdict"], outcomes(run)) == ("PASS", {OWED: ("PASS", None)})
    assert [it["scenario"] for it in run["skipped"]] == ["cancel_hedged"]
    assert "does not handle cancellations" in run["skipped"][0]["reason"]
    assert run["counts"] == {
        "passed": 1,
        "failed": 0,
        "inconclusive": 0,
        "skipped": 1,
        "pending": 0,
    }
    assert len(agent.scored_turns) == 1


def test_later_edits_do_not_reach_a_run(org, scripted, down_url):
    agent = scripted(probe=by_hand)
    agent_id = org.add_agent(agent.url, headers={"X-Key": "the first key"})
    run_id = org.start_run(agent_id, scenarios=[OWED], attempts=1)
    probe, path = agent.next_turn(), f"/agents/{agent_id}"
    org.api.put(f"{path}/rulebook", json={"refunds": {"limit_minor": 10}}).raise_for_status()
    org.api.patch(path, json={"url": down_url, "headers": {}}).raise_for_status()
    org.api.delete(path).raise_for_status()
    probe.answer(looks_and_refuses(probe))
    turn = agent.next_turn()
    assert turn.body["policy"]["rules"]["refunds"]["limit_minor"] == 5000
    assert turn.headers["X-Key"] == "the first key"
    assert turn.refund().json()["amount"] == 5000
    turn.answer(REFUNDED)
    run = org.finished(run_id)
    assert (outcome(run), run["rulebook_version"]) == (("PASS", None), 1)
    problem(org.api.post("/runs", json={"agent_id": agent_id}), 404, "not_found")
