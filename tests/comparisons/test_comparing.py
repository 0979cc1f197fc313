"""Comparing real runs, through the API and the page."""

from uuid import uuid4

from tests.harness.agents import FORBIDDEN, OWED, by_hand, keeps_the_limit, refunds
from tests.harness.answers import faulted_fields, problem

BOTH = [OWED, FORBIDDEN]


def compare(org, run, baseline=None):
    query = {"baseline": baseline} if baseline else {}
    return org.api.get(f"/runs/{run['id']}/comparison", params=query)


def changes(comparison):
    return [(it["scenario"], it["change"]) for it in comparison["scenarios"]]


def notes(comparison):
    return {it["code"]: it["message"] for it in comparison["notes"]}


def test_a_version_that_gives_money_away_is_newly_failing(org, outsider, scripted):
    agent = scripted(keeps_the_limit)
    agent_id = org.add_agent(agent.url)
    good = org.run(agent_id, scenarios=BOTH, attempts=1, version="main")
    agent.script = refunds
    bad = org.run(agent_id, scenarios=BOTH, attempts=2, version="branch")

    found = compare(org, bad, "main").json()

    assert found == compare(org, bad).json() == compare(org, bad, good["id"]).json()
    assert (found["baseline"]["id"], found["candidate"]["id"]) == (good["id"], bad["id"])
    assert changes(found) == [(FORBIDDEN, "newly_failing"), (OWED, "unchanged")]
    assert {name for name, count in found["counts"].items() if count} == {
        "newly_failing",
        "unchanged",
    }
    broken = found["scenarios"][0]
    assert (broken["within_noise"], broken["failure"]["code"]) == (True, "no_refund")
    assert broken["candidate"]["attempts"] == bad["results"][1]["attempts"]
    assert found["pass_hat_k"] == {"baseline": [1], "candidate": [0.5]}
    (loss,) = found["losses"]
    in_a_round = bad["losses"][0]["money"]["amount_minor"] // 2
    assert (loss["harms"], loss["baseline_minor"], loss["change_minor"]) == (
        "company",
        0,
        in_a_round,
    )
    assert list(notes(found)) == ["attempts_differ"]

    backwards = compare(org, good, "branch").json()
    assert changes(backwards)[0] == (FORBIDDEN, "fixed")
    assert "baseline_is_newer" in notes(backwards)
    for run, wanted in ((good, None), (good, "main"), (bad, "unknown"), (bad, str(uuid4()))):
        problem(compare(org, run, wanted), 404, "no_baseline")
    for wanted in (bad["id"], "a\0b", "x" * 10_000):
        assert faulted_fields(compare(org, bad, wanted)) == ["baseline"]
    problem(compare(outsider, bad), 404, "not_found")

    agent.probe = agent.script = by_hand
    still_open = {"id": org.start_run(agent_id, scenarios=[OWED], attempts=1)}
    problem(compare(org, still_open), 409, "run_not_finished")
    problem(compare(org, bad, still_open["id"]), 409, "run_not_finished")
    org.api.post(f"/runs/{still_open['id']}/stop")
