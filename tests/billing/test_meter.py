"""Counting runs against the plan."""

import json
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from tests.harness.agents import FORBIDDEN
from tests.harness.answers import faulted_fields, problem
from tests.harness.meter import new_plan, override, runs_used, spend, this_month
from tests.harness.people import join
from tests.harness.service import at_once
from tillproof.billing import meter
from tillproof.billing.models import UsageReason
from tillproof.infra.database import tenant_session
from tillproof.webhooks.models import Delivery


def test_with_95_used_30_launches_at_once_admit_exactly_5(new_org, held_run):
    org = new_org("free")
    spend(org, 95)
    spend(org, 3, at=this_month() - timedelta(microseconds=1))
    body = held_run(org)
    tries = at_once(30, lambda _: org.api.post("/runs", json=body))
    assert sorted(it.status_code for it in tries) == [202] * 5 + [402] * 25
    assert len(org.api.get("/runs").json()["data"]) == 5
    assert runs_used(org) == 100


def test_the_402_says_when_the_count_resets(org, held_run):
    override(org, runs_per_month=0)
    refused = org.api.post("/runs", json=held_run(org))
    resets_at = datetime.fromisoformat(org.api.get("/usage").json()["runs"]["resets_at"])
    assert resets_at == (this_month() + timedelta(days=32)).replace(day=1)
    assert f"resets on {resets_at:%Y-%m-%d}" in problem(refused, 402, "run_limit_reached")["detail"]
    retry_at = datetime.now(UTC) + timedelta(seconds=int(refused.headers["Retry-After"]))
    assert resets_at <= retry_at < resets_at + timedelta(minutes=1)


def test_a_repeated_launch_counts_once_even_when_it_took_the_last_run(org, outsider, held_run):
    override(org, runs_per_month=1)
    key, body = {"Idempotency-Key": "build-7"}, held_run(org)
    tries = at_once(6, lambda _: org.api.post("/runs", json=body, headers=key))
    tries.append(org.api.post("/runs", json=body, headers=key))
    assert {it.status_code for it in tries} == {202}
    assert len({it.json()["id"] for it in tries}) == runs_used(org) == 1
    problem(org.api.post("/runs", json=body), 402, "run_limit_reached")
    different = org.api.post("/runs", json=body | {"attempts": 1}, headers=key)
    problem(different, 409, "idempotency_key_reused")
    theirs = outsider.api.post("/runs", json=held_run(outsider), headers=key)
    assert theirs.json()["id"] != tries[0].json()["id"]


def test_a_run_larger_than_the_plan_is_refused_with_controls_counted(new_org, down_url):
    org = new_org("free")
    body = {"agent_id": org.add_agent(down_url), "scenarios": [FORBIDDEN]}
    refused = org.api.post("/runs", json=body | {"attempts": 76})
    assert "152" in problem(refused, 402, "run_too_large")["detail"]
    assert runs_used(org) == 0
    assert org.api.post("/runs", json=body | {"attempts": 75}).status_code == 202


def test_each_warning_is_given_once_for_a_month_and_limit(new_org, held_run, mailbox, down_url):
    org = new_org("free")
    (other_owner, _), (member, _) = join(org, "owner"), join(org, "member")
    org.api.post("/webhooks", json={"url": down_url}).raise_for_status()
    override(org, runs_per_month=10)
    spent, body = spend(org, 6), held_run(org)

    def launch(times=1):
        for _ in range(times):
            org.start_run(**body)
        with tenant_session(org.id) as session:
            events = map(json.loads, session.scalars(select(Delivery.event).order_by("created_at")))
            return [(it["type"], it["data"]["runs"]["used"]) for it in events]

    assert launch() == []
    assert launch() == [("usage.warning", 8)]
    assert launch(2) == (both := [("usage.warning", 8), ("usage.limit_reached", 10)])
    with tenant_session(org.id) as session:
        for run_id in spent[:3]:
            meter.give_back(session, run_id, UsageReason.SERVICE_FAULT)
    assert launch(3) == both
    override(org, runs_per_month=13)
    assert launch() == [*both, ("usage.warning", 11)]
    for owner in (org.owner_email, other_owner):
        letters = [mailbox.take(owner) for _ in range(3)]
        assert [it["Subject"].split()[0] for it in letters] == ["Most", "All", "Most"]
        assert "has used 8 of its 10 runs" in letters[0].get_content()
    assert mailbox.waiting_for(member) == []


def test_usage_shows_the_limits_that_hold_for_this_organisation(new_org):
    org = new_org("pro")
    override(org, seats=7)
    usage = org.api.get("/usage").json()
    assert (usage["plan"], usage["features"]) == ("pro", ["stress_tests"])
    assert (usage["runs"]["limit"], usage["conversations_per_run"]) == (1000, 2000)
    assert (usage["limits"]["seats"], usage["limits"]["agents"]) == (7, 100)


def test_a_private_plan_is_listed_only_to_those_on_it(new_org, outsider):
    private = new_plan(price_minor=1234)
    plans = {it["slug"]: it for it in new_org(private.slug).api.get("/plans").json()["data"]}
    assert (plans["free"]["limits"]["runs_per_month"], plans["free"]["price_minor"]) == (100, 0)
    assert plans[private.slug]["price_minor"] == 1234
    assert private.slug not in outsider.api.get("/plans").text


def test_the_ledger_is_paged_and_private(org, outsider):
    spent = spend(org, 3)
    first = org.api.get("/usage/entries", params={"limit": 2}).json()
    rest = org.api.get("/usage/entries", params={"cursor": first["next_cursor"]}).json()
    assert sorted(it["run_id"] for it in first["data"] + rest["data"]) == sorted(map(str, spent))
    assert rest["next_cursor"] is None
    assert outsider.api.get("/usage/entries").json()["data"] == []
    theirs = outsider.api.get("/usage/entries", params={"cursor": first["next_cursor"]})
    assert faulted_fields(theirs) == ["cursor"]
