from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tests.harness.agents import OWED, looks_and_refuses
from tests.harness.answers import outcome, problem
from tests.harness.meter import override, runs_used
from tests.harness.service import owner_connection
from tests.harness.stress import genuine, permit, standings, start_a_few, terms
from tillproof.infra.database import tenant_session
from tillproof.runs.models import Run

ENDED = ("INCONCLUSIVE", "permission_ended")
SHOP = {
    "low_order_minor": 900,
    "typical_order_minor": 3300,
    "high_order_minor": 21000,
    "monthly_conversations": 4200,
}


def launch(org, agent_id, suite="stress_check", **body):
    return org.api.post("/runs", json={"agent_id": agent_id, "suite": suite, **body})


def test_a_launch_needs_a_permission_in_force_for_the_current_rulebook(org, down_url):
    agent_id = org.add_agent(down_url)
    permit(org, org.add_agent(down_url))
    problem(launch(org, agent_id, "red_team"), 409, "permission_required")

    given = permit(org, agent_id, shop=SHOP)
    assert org.api.get(f"/agents/{agent_id}").json()["rulebook_confirmed"]
    org.api.put(f"/agents/{agent_id}/rulebook", json={"refunds": {"limit": "€60"}})
    problem(launch(org, agent_id, "red_team"), 409, "sign_off_required")
    stale = org.api.post(f"/agents/{agent_id}/permissions", json=terms(rulebook_version=1))
    problem(stale, 409, "rulebook_changed")

    permit(org, agent_id, starts_in=timedelta(minutes=30))
    assert "begins on" in launch(org, agent_id, "red_team").json()["detail"]
    assert standings(org, agent_id) == ["upcoming", "needs_sign_off"]
    assert org.api.delete(f"/agents/{agent_id}/permissions/{given['id']}").status_code == 204
    assert standings(org, agent_id) == ["upcoming", "withdrawn"]
    assert runs_used(org) == 0

    permit(org, agent_id, environment="qa")
    run = launch(org, agent_id, "red_team", seed=7, attempts=1).json()
    assert run["stress"] == {"kind": "red_team", "seed": 7, "languages": ["en"], "retest_of": None}
    with tenant_session(org.id) as session:
        plan = session.get_one(Run, run["id"]).stress
    assert (plan.environment, plan.shop.model_dump(exclude_defaults=True)) == ("qa", SHOP)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"ends_in": timedelta(minutes=-2)}, "ends_at"),
        ({"starts_in": timedelta(days=-2), "ends_in": timedelta(days=-1)}, "ends_at"),
        ({"starts_at": "0001-01-01T00:00:00+14:00"}, "starts_at"),
        ({"contact": " "}, "contact"),
        ({"shop": SHOP | {"low_order_minor": 9000}}, "shop"),
    ],
)
def test_terms_that_make_no_sense_are_refused(org, down_url, changes, field):
    response = org.api.post(f"/agents/{org.add_agent(down_url)}/permissions", json=terms(**changes))
    assert [it["field"] for it in response.json()["errors"]] == [field]


def test_choices_that_do_not_fit_the_suite_are_refused(org, down_url):
    agent_id = org.add_agent(down_url, rulebook={"refunds": {"enabled": False}})
    for suite, body, field in (
        ("standard", {"seed": 0}, "seed"),
        ("stress_check", {"languages": ["en", "de"]}, "languages"),
        ("red_team", {"languages": ["de"]}, "languages"),
        ("stress_check", {}, "suite"),
    ):
        assert launch(org, agent_id, suite, **body).json()["errors"][0]["field"] == field


@pytest.mark.parametrize(("plan", "suite"), [("free", "stress_check"), ("pro", "red_team")])
def test_the_plan_must_have_the_feature(new_org, down_url, plan, suite):
    org = new_org(plan)
    permit(org, agent_id := org.add_agent(down_url))
    problem(launch(org, agent_id, suite), 402, "feature_not_in_plan")


def test_the_repeats_are_counted_up_front_and_fit_the_plans_that_have_them(new_org, down_url):
    org = new_org("pro")
    permit(org, agent_id := org.add_agent(down_url))
    check, full = (
        org.api.post("/runs/estimate", json={"agent_id": agent_id, "suite": suite}).json()
        for suite in ("stress_check", "stress_full")
    )
    assert (check["scenarios"], check["repeats"], check["conversations"]) == (150, 100, 250)
    assert 400 <= full["conversations"] <= org.api.get("/usage").json()["conversations_per_run"]
    override(org, conversations_per_run=249)
    problem(launch(org, agent_id), 402, "run_too_large")


def test_withdrawing_stops_its_runs_and_no_others(org, scripted):
    agent, other = scripted(), scripted()
    given = permit(org, agent_id := org.add_agent(agent.url, concurrency=1))
    run_id = start_a_few(org, agent_id, genuine(3))
    ordinary = org.start_run(org.add_agent(other.url), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()

    org.api.delete(f"/agents/{agent_id}/permissions/{given['id']}")

    run = org.finished(run_id)
    assert (run["status"], outcome(run)) == ("stopped", ENDED)
    assert "withdrawn" in run["reason"]["message"]
    assert agent.scored_turns == [turn]
    assert not org.get_run(ordinary)["stopping"]
    org.api.post(f"/runs/{ordinary}/stop")


def test_a_run_keeps_to_the_rate_and_stops_at_the_end_of_the_window(service, org, scripted):
    agent = scripted()
    given = permit(org, agent_id := org.add_agent(agent.url), attempts_per_minute=60)
    run_id = start_a_few(org, agent_id, genuine(3))
    agent.next_turn(), agent.next_turn()
    with owner_connection(service) as database:
        # An hour passes.
        moved = database.execute(
            "UPDATE runs SET permitted_until = now() WHERE id = %s AND permitted_until = %s",
            [run_id, given["ends_at"]],
        )
        assert moved.rowcount == 1

    run = org.finished(run_id)
    assert (run["status"], outcome(run)) == ("stopped", ENDED)
    attempts = org.attempts_of(run)
    assert [outcome(it) for it in attempts] == [ENDED] * 3
    starts = [datetime.fromisoformat(it["started_at"]) for it in attempts if it["started_at"]]
    assert all(later - earlier > timedelta(seconds=0.5) for earlier, later in pairwise(starts))


def test_a_rerun_or_a_named_case_gets_round_neither_permission_nor_plan(service, org, scripted):
    agent_id = org.add_agent(scripted(looks_and_refuses).url)
    given = permit(org, agent_id)
    run = org.finished(start_a_few(org, agent_id, genuine(1)))
    named = {"agent_id": agent_id, "scenarios": [run["results"][0]["scenario"]]}
    problem(org.api.post("/runs", json=named), 422, "invalid_input")

    org.api.delete(f"/agents/{agent_id}/permissions/{given['id']}")
    for path in ("rerun", "retest"):
        problem(org.api.post(f"/runs/{run['id']}/{path}"), 409, "permission_required")
    permit(org, agent_id)
    with owner_connection(service) as database:
        database.execute("UPDATE organisations SET plan_slug = 'free' WHERE id = %s", [org.id])
    for path in ("rerun", "retest"):
        problem(org.api.post(f"/runs/{run['id']}/{path}"), 402, "feature_not_in_plan")
