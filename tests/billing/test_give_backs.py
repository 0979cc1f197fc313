"""Runs that go back on the meter."""

from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from tests.harness.agents import OWED, REFUSED, by_hand, looks_and_refuses, refunds
from tests.harness.meter import runs_used, spend, this_month
from tests.harness.service import at_once, owner_connection
from tillproof.billing import meter
from tillproof.billing.models import UsageReason
from tillproof.infra.database import tenant_session


def ledger(org):
    lines = org.api.get("/usage/entries").json()["data"]
    return [(it["runs"], it["reason"]) for it in reversed(lines)]


def give_back(org, run_id, reason=UsageReason.PROBE_FAILED):
    with tenant_session(org.id) as session:
        meter.give_back(session, run_id, reason)
        return meter.was_given_back(session, run_id)


def lose_queued_attempts(service, run_id, *, position):
    """As if worker after worker had died on them."""
    with owner_connection(service) as database:
        database.execute(
            "UPDATE attempts SET claims = 99 WHERE (run_id, position, status) = (%s, %s, 'queued')",
            [run_id, position],
        )


def test_a_run_that_never_passed_its_probe_is_given_back(org, down_url):
    run = org.run(org.add_agent(down_url), scenarios=[OWED])
    org.api.post(f"/runs/{run['id']}/stop")
    assert ledger(org) == [(1, "launched"), (-1, "probe_failed")]
    assert runs_used(org) == 0


def test_a_stopped_run_is_given_back_only_if_no_scenario_was_sent(org, scripted):
    agent = scripted(probe=by_hand)
    agent_id = org.add_agent(agent.url, concurrency=1)
    begun = org.start_run(agent_id, scenarios=[OWED], attempts=1)
    probe = agent.next_turn()
    probe.answer(looks_and_refuses(probe))
    turn = agent.next_turn()
    for run_id in (org.start_run(agent_id, scenarios=[OWED]), begun):
        org.api.post(f"/runs/{run_id}/stop").raise_for_status()
    turn.answer(REFUSED)
    org.finished(begun)
    assert ledger(org) == [(1, "launched"), (1, "launched"), (-1, "stopped_early")]


def test_a_probe_that_we_broke_is_our_fault(service, org, scripted):
    agent = scripted(probe=by_hand)
    run_id = org.start_run(org.add_agent(agent.url), scenarios=[OWED])
    probe = agent.next_turn()
    # As if the operator had lost the encryption key.
    with owner_connection(service) as database:
        database.execute("UPDATE runs SET sealed_headers = %s WHERE id = %s", [bytes(40), run_id])
    probe.answer(REFUSED)
    org.finished(run_id)
    assert ledger(org)[1:] == [(-1, "service_fault")]


@pytest.mark.parametrize(
    ("first_attempt", "lost_position", "verdict", "used"),
    [
        pytest.param(refunds, 1, "INCONCLUSIVE", 0, id="the verdict was lost"),
        pytest.param(looks_and_refuses, 1, "FAIL", 1, id="the scenario had failed anyway"),
        pytest.param(looks_and_refuses, 2, "FAIL", 0, id="another scenario was lost"),
    ],
)
def test_a_run_is_given_back_if_we_cost_a_scenario_its_verdict(
    service, org, scripted, first_attempt, lost_position, verdict, used
):
    agent = scripted()
    agent_id = org.add_agent(agent.url, concurrency=1)
    scenarios = [OWED, "refund_inside_window"][:lost_position]
    run_id = org.start_run(agent_id, scenarios=scenarios, attempts=3 - lost_position)
    turn = agent.next_turn()
    lose_queued_attempts(service, run_id, position=lost_position)
    agent.script = first_attempt
    turn.answer(first_attempt(turn))
    assert (org.finished(run_id)["verdict"], runs_used(org)) == (verdict, used)


def test_twenty_a_day_are_given_back_and_our_own_faults_besides(service, org):
    yesterdays, first_fault, last_fault, *runs = spend(org, 27)
    give_back(org, yesterdays)
    with owner_connection(service) as database:
        database.execute(
            "UPDATE usage_entries SET created_at = %s WHERE run_id = %s AND runs < 0",
            [datetime.now(UTC) - timedelta(days=1), yesterdays],
        )
    assert give_back(org, first_fault, UsageReason.SERVICE_FAULT)
    reasons = [UsageReason.PROBE_FAILED, UsageReason.STOPPED_EARLY]
    assert sum(at_once(24, lambda n: give_back(org, runs[n], reasons[n % 2]))) == 20
    assert give_back(org, last_fault, UsageReason.SERVICE_FAULT)


def test_a_run_is_given_back_once(service, org):
    (run_id,) = spend(org, 1)
    at_once(5, lambda _: give_back(org, run_id))
    assert ledger(org) == [(1, "launched"), (-1, "probe_failed")]
    with owner_connection(service) as database:
        for runs in (1, -1):
            with pytest.raises(psycopg.errors.UniqueViolation):
                database.execute(
                    "INSERT INTO usage_entries (organisation_id, id, run_id, runs) "
                    "VALUES (%s, gen_random_uuid(), %s, %s)",
                    [org.id, run_id, runs],
                )


def test_last_months_run_gains_nothing_in_this_month(org):
    last_moment = this_month() - timedelta(seconds=1)
    (run_id,) = spend(org, 1, at=last_moment)
    spend(org, 2)
    assert give_back(org, run_id)
    assert runs_used(org) == 2
    newest = org.api.get("/usage/entries").json()["data"][0]
    assert (newest["runs"], newest["month"]) == (-1, f"{last_moment:%Y-%m}")
