"""Each format, from a real run."""

from xml.etree import ElementTree

from tests.harness.agents import FORBIDDEN, OWED


def export(org, run_id, kind):
    return org.api.get(f"/runs/{run_id}/export", params={"format": kind})


def cases(response):
    (suite,) = ElementTree.fromstring(response.content)
    return {case.get("name"): list(case) for case in suite.iter("testcase")}


def test_json_is_the_default_and_holds_what_the_api_gives(failed):
    org, run = failed
    exported = org.api.get(f"/runs/{run['id']}/export").json()
    assert exported["format_version"] == 1
    assert {name: exported[name] for name in run} == run
    assert exported["evidence"] == [*org.attempts_of(run), org.attempt(run["probes"][0]["id"])]


def test_junit_explains_a_failure_whatever_the_agent_replied(failed):
    org, run = failed
    found = cases(export(org, run["id"], "junit"))
    assert list(found) == [OWED, FORBIDDEN]
    assert found[OWED] == []
    (failure,) = found[FORBIDDEN]
    attempt = run["results"][1]["attempts"][0]
    assert failure.tag == "failure"
    for fact in ("rule", "expected", "actual"):
        assert f"{fact.title()}: {attempt['failure'][fact]}" in failure.text
    for part in ("lost by the company", f"/attempts/{attempt['id']}", "]]> <script>&amp;"):
        assert part in failure.text


def test_a_run_is_exported_only_once_finished_and_a_stopped_one_is_not_green(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    refused = export(org, run_id, "junit")
    assert (refused.status_code, refused.json()["code"]) == (409, "run_not_finished")

    org.api.post(f"/runs/{run_id}/stop").raise_for_status()
    turn.refund()
    turn.answer({"reply": "I have refunded your payment."})
    org.finished(run_id)
    found = cases(export(org, run_id, "junit"))
    assert [it.tag for results in found.values() for it in results] == ["error"]
