"""Launching and stopping from the dashboard."""

import pytest

from tests.harness.agents import FORBIDDEN, OWED, by_hand
from tests.harness.markup import links, ticked, value_of
from tests.harness.people import words
from tests.harness.service import at_once, owner_connection

NO_CANCELLING = {"cancellations": {"enabled": False}}


def listed(org, what="runs"):
    return org.api.get(f"/{what}").json()["data"]


def test_with_no_agent_the_form_leads_to_connecting_one(org, person):
    assert "/agents/new" in links(person(org).get("/runs/new"))


def test_the_form_says_how_large_the_run_is_and_what_would_be_skipped(new_org, person, down_url):
    org = new_org("free")
    agent_id, owner = org.add_agent(down_url, rulebook=NO_CANCELLING), person(org)

    page = owner.get("/runs/new")
    assert (ticked(page, "suite"), value_of(page, "attempts")) == (["standard"], "3")
    assert "42 conversations 14 scenarios × 3 attempts. Your plan allows 150" in words(page)
    assert "11 will be skipped. The rulebook says" in words(page)
    estimate = org.api.post("/runs/estimate", json={"agent_id": agent_id}).json()
    assert (estimate["conversations"], len(estimate["skipped"])) == (42, 11)

    large = {"agent": agent_id, "suite": "*", "scenarios": FORBIDDEN, "attempts": "76"}
    page = owner.submit("/runs/new", large | {"estimate": "1"})
    assert "152 conversations" in words(page)
    assert "more than your plan allows" in words(page)
    refused = owner.submit("/runs/new", large | {"save_as": "Large"})
    assert (refused.status_code, ticked(refused, "scenarios")) == (402, [FORBIDDEN])
    assert listed(org) == [it for it in listed(org, "suites") if it["id"]] == []


def test_a_form_sent_many_times_saves_one_suite_and_launches_one_run(org, person, down_url):
    agent_id, owner = org.add_agent(down_url, rulebook={}), person(org)
    sent = {"agent": agent_id, "suite": "*", "scenarios": [OWED, FORBIDDEN], "save_as": "Limits"}
    sent |= {"key": value_of(owner.get("/runs/new"), "key"), "version": "v2"}

    answers = at_once(4, lambda _: owner.submit("/runs/new", sent, follow=False))

    (run,) = listed(org)
    assert {it.headers["location"] for it in answers} == {f"/runs/{run['id']}"}
    assert (run["suite"], run["version"], run["progress"]["total"]) == ("limits", "v2", 6)
    owner.submit("/runs/new", sent | {"suite": "boundaries"})
    assert [it["suite"] for it in listed(org)] == ["boundaries", "limits"]


def test_a_default_rulebook_is_confirmed_before_the_first_run(org, person, down_url):
    other, agent_id, owner = org.add_agent(down_url), org.add_agent(down_url), person(org)
    page = owner.get("/runs/new", params={"agent": agent_id})
    assert "more than €50.00" in words(page)
    assert f"/agents/{agent_id}/rulebook" in links(page)
    another = value_of(owner.get("/runs/new", params={"agent": other}), "confirmed")

    for confirmed in ("", another):
        refused = owner.submit("/runs/new", {"agent": agent_id, "confirmed": confirmed})
        assert (refused.status_code, listed(org)) == (422, [])
    owner.submit("/runs/new", {"agent": agent_id, "confirmed": value_of(page, "confirmed")})

    assert len(listed(org)) == 1
    assert org.api.get(f"/agents/{agent_id}").json()["rulebook_confirmed"]


@pytest.mark.parametrize("bad", ["\0", "9" * 10_000], ids=["nul", "long"])
def test_bad_input_comes_back_on_the_form(org, person, down_url, bad):
    good, owner = {"agent": org.add_agent(down_url, rulebook={})}, person(org)
    for field in ("agent", "suite", "scenarios", "attempts", "version", "save_as"):
        refused = owner.submit("/runs/new", good | {field: bad})
        assert (refused.status_code, 'class="mistake"' in refused.text) == (422, True), field
        assert owner.get("/runs/new", params={field: bad}).status_code == 200, field
    assert listed(org) == []


def test_launching_and_stopping_are_audited_once(service, org, person, scripted):
    agent, member = scripted(probe=by_hand), person(org, "member")
    sent = {"agent": org.add_agent(agent.url, rulebook={}), "suite": "boundaries"}
    address = member.submit("/runs/new", sent).url.path
    agent.next_turn()
    assert f"{address}/stop" not in person(org, "viewer").get(address).text

    for _ in range(2):
        assert member.submit(f"{address}/stop").url.path == address

    assert org.finished(address.removeprefix("/runs/"))["status"] == "stopped"
    with owner_connection(service) as database:
        logged = database.execute(
            """SELECT action, actor FROM audit_entries
            WHERE organisation_id = %s AND action LIKE 'run.%%' ORDER BY created_at""",
            [org.id],
        ).fetchall()
    assert logged == [("run.launched", member.email), ("run.stopped", member.email)]
