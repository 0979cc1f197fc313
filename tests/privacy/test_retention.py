from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.agents import FORBIDDEN, by_hand, refunds
from tests.harness.people import words
from tests.harness.receivers import Endpoint
from tests.harness.service import at_once, owner_connection
from tests.tenancy.furnishing import playground, reviews
from tillproof.billing import plans
from tillproof.infra.database import tenant_session
from tillproof.privacy import contents, pruning, retention
from tillproof.schema import metadata

PERIOD, PAGE = "/organisation/retention", "/settings/organisation"
LAUNCH = {"scenarios": [FORBIDDEN], "attempts": 1}
PRUNED = {"runs", "sandboxes", "webhook_deliveries"}
# None holds a conversation or a result. A table that does must hang from one of PRUNED.
STAYING = {
    *("organisations", "memberships", "invitations", "api_keys", "audit_entries"),
    *("billing_accounts", "stripe_events", "limit_overrides", "usage_entries", "usage_warnings"),
    *("own_models", "model_calls", "counted_drafts", "judge_consents", "retention_periods"),
    *("agents", "rulebook_versions", "key_rings", "sandbox_keys", "webhooks", "permissions"),
    *("suites", "scenarios", "scenario_versions", "drafts", "shop_figures", "case_sets"),
    *("connected_accounts", "stagings"),
}


def goes_with_a_run(table):
    parents = (
        it.referred_table for it in table.foreign_key_constraints if it.ondelete == "CASCADE"
    )
    return table.name in PRUNED or any(map(goes_with_a_run, parents))


@pytest.fixture(scope="module")
def database(service):
    with owner_connection(service) as connection:
        yield connection


def age(database, org, days):
    """Move all that the organisation has done so far into the past."""
    for table, times in {
        "runs": ("created_at", "finished_at"),
        "playgrounds": ("created_at",),
        "webhook_deliveries": ("created_at",),
        "retention_periods": ("shortens_at",),
    }.items():
        earlier = ", ".join(f"{it} = {it} - %(by)s" for it in times)
        query = f"UPDATE {table} SET {earlier} WHERE organisation_id = %(org)s"
        database.execute(query, {"by": timedelta(days=days), "org": org.id})


def tables_in_use(database, org):
    query = "SELECT FROM {} WHERE organisation_id = %s LIMIT 1"
    names = [name for name, it in metadata.tables.items() if goes_with_a_run(it)]
    return {it for it in names if database.execute(query.format(it), [org.id]).rowcount}


def kept_runs(org):
    pruning.prune(org.id)
    return [it["id"] for it in org.api.get("/runs").json()["data"]]


def move_to(org, plan):
    with tenant_session(org.id) as session:
        plans.assign(session, plan)


def test_every_table_either_goes_with_its_run_or_is_known_to_hold_none_of_it():
    assert {it.name for it in contents.tables() if not goes_with_a_run(it)} - STAYING == set()


def test_the_default_is_90_days_on_any_plan(org):
    with tenant_session(org.id) as session:
        allowed = [it.retention_days for it in plans.public_plans(session) if it.slug == "free"]
    assert allowed == [retention.DEFAULT_DAYS]
    assert org.api.get(PERIOD).json() == {"days": 90, "most_days": 1095, "shortening": None}


def test_after_90_days_a_run_goes_whole_and_the_ledger_stays(org, owner, scripted, serve, database):
    hook, agent_id = Endpoint(org, serve), org.add_agent(scripted(refunds).url)
    run = org.run(agent_id, **LAUNCH)
    hook.tried(hook.deliveries()[0]["id"])
    shared = org.api.post(f"/runs/{run['id']}/share-links", json={}).json()["url"]
    attempt_id = run["results"][0]["attempts"][0]["id"]
    for feature in (reviews, playground):
        feature.furnish(
            org, owner, {"run_id": run["id"], "attempt_id": attempt_id, "agent_id": agent_id}
        )
    due = datetime.fromisoformat(run["finished_at"]) + timedelta(days=90)
    assert f"Kept until {due.day} {due:%b}" in words(owner.get(f"/runs/{run['id']}"))
    before = tables_in_use(database, org)
    assert before >= {"turns", "actions", "flags", "share_links", "playgrounds", "webhook_tries"}

    age(database, org, 89)
    assert kept_runs(org) == [run["id"]]
    assert tables_in_use(database, org) == before
    age(database, org, 1)
    at_once(2, lambda _: pruning.prune(org.id))

    assert tables_in_use(database, org) == set()
    assert org.api.get("/usage").json()["runs"]["used"] == 1
    assert "launched a run" in words(owner.get("/settings/audit"))
    for path in ("/settings/plan", "/settings/plan/ledger"):
        page = owner.get(path)
        assert "No longer kept" in page.text
        assert f"/runs/{run['id']}" not in page.text
    gone = [shared, f"/runs/{run['id']}", f"/runs/{run['id']}/rerun", f"/attempts/{attempt_id}"]
    assert {owner.get(path).status_code for path in gone} == {404}


def test_what_refers_to_a_deleted_run_copes_and_an_open_run_stays(org, owner, scripted, database):
    agent = scripted(refunds)
    agent_id = org.add_agent(agent.url)
    first = org.run(agent_id, **LAUNCH, version="old")
    age(database, org, 50)
    again = org.finished(
        org.api.post(f"/runs/{first['id']}/rerun", json={"version": "new"}).json()["id"]
    )
    agent.script = by_hand
    still_open = org.start_run(agent_id, **LAUNCH)
    agent.next_turn()
    age(database, org, 50)
    database.execute("UPDATE runs SET created_at = '2020-01-01' WHERE id = %s", [still_open])

    assert set(kept_runs(org)) == {again["id"], still_open}
    page = f"/runs/{again['id']}"
    assert "Repeats a run that is no longer kept" in words(owner.get(page))
    pages = ["/overview", "/runs", f"/runs?agent={agent_id}", f"/agents/{agent_id}"]
    pages += [f"{page}/{it}" for it in ("compare", "rerun", "export?format=html")]
    assert {it: owner.open(it).status_code for it in pages} == dict.fromkeys(pages, 200)
    for baseline in (first["id"], "old"):
        refused = org.api.get(f"{page}/comparison", params={"baseline": baseline})
        assert refused.status_code in (404, 409, 422)
        assert "baseline" in refused.text
    org.api.post(f"/runs/{still_open}/stop").raise_for_status()


def test_a_shorter_period_warns_and_a_smaller_plan_gives_notice(
    org, owner, scripted, database, mailbox
):
    run = org.run(org.add_agent(scripted(refunds).url), **LAUNCH)
    assert org.api.put(PERIOD, json={"days": 365}).json()["days"] == 365
    age(database, org, 100)
    assert org.api.get(f"{PERIOD}/preview?days=30").json() == {"days": 30, "runs_to_delete": 1}
    refused = org.api.put(PERIOD, json={"days": 30})
    assert (refused.status_code, refused.json()["code"]) == (409, "would_delete_runs")
    assert "deletes 1 run for good" in words(owner.submit(f"{PAGE}/retention", {"days": "30"}))

    move_to(org, "free")
    assert kept_runs(org) == [run["id"]]
    assert "this removes 1 run" in mailbox.take(org.owner_email).get_content()
    due = datetime.now(UTC) + retention.NOTICE
    assert f"From {due.day} {due:%b}" in words(owner.get(PAGE))
    assert f"Kept until {due.day} {due:%b}" in words(owner.get(f"/runs/{run['id']}"))
    age(database, org, 29)
    assert kept_runs(org) == [run["id"]]
    age(database, org, 1)
    assert kept_runs(org) == []

    move_to(org, "pro")
    pruning.prune(org.id)
    assert org.api.get(PERIOD).json() == {"days": 365, "most_days": 365, "shortening": None}
    log = words(owner.get("/settings/audit"))
    for said in ("chose to keep runs for 365", "gave notice", "began to keep runs for 90 days"):
        assert said in log


def test_moving_back_in_time_withdraws_the_notice(org):
    org.api.put(PERIOD, json={"days": 365}).raise_for_status()
    for plan, shortens in (("free", True), ("pro", False)):
        move_to(org, plan)
        pruning.prune(org.id)
        kept = org.api.get(PERIOD).json()
        assert (kept["days"], bool(kept["shortening"])) == (365, shortens)


def test_a_period_outside_the_plan_or_not_a_number_is_refused(new_org, person):
    org = new_org("free")
    owner = person(org)
    for days, status in ((91, 402), (0, 422), ("soon", 422), (1.5, 422), (10**20, 422)):
        assert org.api.put(PERIOD, json={"days": days}).status_code == status
        assert owner.submit(f"{PAGE}/retention", {"days": str(days)}).status_code == status
    assert org.api.put(PERIOD, json={"days": True}).status_code == 422
    assert org.api.get(PERIOD).json()["days"] == 90
