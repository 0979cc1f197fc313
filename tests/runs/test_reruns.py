"""Repeating a run, or the part of it that did not pass."""

from tests.harness.agents import FORBIDDEN, OWED, by_hand, keeps_the_limit, refunds
from tests.harness.answers import faulted_fields, problem
from tests.harness.markup import links, value_of
from tests.harness.people import words
from tests.harness.service import at_once

JUST_OVER = "refund_just_over_limit"


def slugs(run):
    return [(it["scenario"], it["control"]) for it in run["results"]]


def test_a_passing_rerun_of_the_failures_is_not_a_pass_of_the_suite(org, person, scripted):
    agent, owner = scripted(refunds), person(org)
    org.api.post("/suites", json={"name": "Limits", "scenarios": [OWED, FORBIDDEN]})
    first = org.run(org.add_agent(agent.url), suite="limits", attempts=2, version="v1")
    agent.script = agent.probe = keeps_the_limit
    path = f"/runs/{first['id']}/rerun"

    sent = {"key": value_of(owner.get(first["url"]), "key")}
    (address,) = {owner.submit(path, sent, follow=False).headers["location"] for _ in range(2)}
    part = org.finished(address.removeprefix("/runs/"))

    assert slugs(part) == [(FORBIDDEN, False), (OWED, True)]
    assert (part["verdict"], part["partial"], part["suite"]) == ("PASS", True, None)
    assert (part["rerun_of"], part["version"], part["progress"]["total"]) == (first["id"], "v1", 4)
    page = owner.get(address)
    assert "PASS (part)" in words(page)
    assert "does not show that the whole suite passes" in words(page)
    assert f"{path}?repeat=all&version=v1" in links(page)
    assert "PASS (part)" in words(owner.get("/runs"))
    (trend,) = org.api.get("/runs/trends").json()["data"]
    assert [it["id"] for it in trend["runs"]] == [first["id"]]

    problem(org.api.post(f"{address}/rerun"), 409, "nothing_to_rerun")
    assert org.api.post(f"{address}/rerun", json={"repeat": "all"}).json()["partial"]
    whole = org.api.post(path, json={"repeat": "all", "attempts": 1, "version": None}).json()
    assert slugs(whole) == slugs(first)
    assert (whole["partial"], whole["suite_name"], whole["version"]) == (False, "Limits", None)


def test_inconclusive_scenarios_are_repeated_on_request_and_a_key_counts_once(
    org, person, down_url
):
    agent_id = org.add_agent(down_url)
    first, other = (org.run(agent_id, scenarios=[JUST_OVER]) for _ in range(2))
    path, key = f"/runs/{first['id']}/rerun", {"Idempotency-Key": "again"}
    problem(org.api.post(path), 409, "nothing_to_rerun")
    refused = person(org).submit(path, {"repeat": "failed", "version": "typed"})
    assert (refused.status_code, value_of(refused, "version")) == (409, "typed")
    assert faulted_fields(org.api.post(path, json={"repeat": "some"})) == ["repeat"]

    body = {"repeat": "failed_and_inconclusive"}
    tries = [it.json() for it in at_once(4, lambda _: org.api.post(path, json=body, headers=key))]

    assert len({it["id"] for it in tries}) == 1
    assert (slugs(tries[0]), tries[0]["partial"]) == (slugs(first), False)
    assert len(org.api.get("/runs").json()["data"]) == 3
    elsewhere = org.api.post(f"/runs/{other['id']}/rerun", json=body, headers=key)
    problem(elsewhere, 409, "idempotency_key_reused")


def test_an_open_run_or_one_of_a_deleted_agent_is_not_repeated(org, person, scripted):
    agent = scripted(probe=by_hand)
    agent_id = org.add_agent(agent.url)
    run_id = org.start_run(agent_id, scenarios=[OWED], attempts=1)
    probe, path, body = agent.next_turn(), f"/runs/{run_id}/rerun", {"repeat": "all"}
    problem(org.api.post(path, json=body), 409, "run_not_finished")

    org.api.post(f"/runs/{run_id}/stop")
    probe.answer(keeps_the_limit(probe))
    org.finished(run_id)
    org.api.delete(f"/agents/{agent_id}")

    problem(org.api.post(path, json=body), 409, "agent_deleted")
    page = person(org).get(f"/runs/{run_id}")
    assert "The agent has been deleted" in words(page)
    assert not {path, f"/agents/{agent_id}"} & set(links(page))
