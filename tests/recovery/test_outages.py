"""When the web process, Postgres or Redis fails, the agent is neither blamed nor let off."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, keeps_the_limit, refunds
from tests.harness.service import eventually, owner_connection, superuser_connection
from tests.recovery.flights import KEPT, PASS, RESTARTED, UNTOUCHED, assert_unharmed, launch

STALLED = "SELECT FROM web_processes WHERE lost_at IS NULL AND seen_at < now() - interval '1.2 s'"
ALL_CLOSED = "SELECT WHERE NOT EXISTS (SELECT FROM sandboxes WHERE closed_at IS NULL)"


def test_without_a_fault(flight):
    flight.resume()
    assert flight.assert_unharmed() == UNTOUCHED


@pytest.mark.parametrize("path", ["healthz", "readyz"])
def test_a_health_check_may_ask_for_the_head_alone(processes, path):
    assert processes.health(path, "HEAD").status_code == 200


def test_a_killed_web_process(processes, flight):
    processes.kill("web")
    flight.resume()
    processes.restore()
    assert flight.assert_unharmed() == RESTARTED


def test_a_killed_web_process_that_is_back_before_the_reply(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    agent.script = refunds
    processes.kill("web")
    processes.restore()
    turn.answer(REFUSED)
    assert_unharmed(org, run_id, {OWED: PASS})


def test_a_short_stall_of_the_web_process_in_which_agents_gave_up(processes, flight):
    with processes.paused("web"):
        flight.resume(timeout_seconds=1.2)
        eventually(lambda: processes.sql(ALL_CLOSED))
    assert flight.assert_unharmed() == RESTARTED


def test_a_short_stall_that_is_over_before_the_agent_says_that_it_gave_up(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    agent.script = refunds
    with processes.paused("web"):
        eventually(lambda: processes.sql(STALLED))
        with pytest.raises(httpx.TimeoutException):
            turn.call("GET", "/v1/charges", timeout=0.05)
    eventually(lambda: not processes.sql(STALLED))
    turn.answer(REFUSED)
    assert_unharmed(org, run_id, {OWED: PASS})


def test_a_short_stall_that_outlasts_the_turn_of_a_patient_agent(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent, timeout_seconds=2)
    turn = agent.next_turn()
    agent.script = refunds
    with ThreadPoolExecutor(1) as thread, processes.paused("web"):
        waiting = thread.submit(turn.charge)
        eventually(lambda: processes.sql(ALL_CLOSED))
    waiting.exception()
    assert_unharmed(org, run_id, {OWED: PASS})


def test_a_short_stall_that_cost_no_call_restarts_nothing(processes, flight):
    with processes.paused("web"):
        eventually(lambda: processes.sql(STALLED))
    flight.resume()
    assert flight.assert_unharmed() == UNTOUCHED


def test_a_long_stall_counts_as_an_outage(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    agent.script = refunds
    with processes.paused("web"):
        processes.sql("UPDATE web_processes SET seen_at = now() - interval '1 minute'")
    eventually(lambda: processes.sql("SELECT FROM live_web_processes"))
    turn.answer(REFUSED)
    assert_unharmed(org, run_id, {OWED: PASS})


def test_a_restart_of_postgres(processes, flight):
    """It is down for longer than a lease, and than a pool of connections keeps trying."""
    earlier = len(processes.log("worker"))
    with processes.crashed("postgres"):
        flight.resume(timeout_seconds=0.5)
        eventually(lambda: processes.health("readyz").is_error)
        for path in ("healthz", "readyz"):
            health = processes.health(path)
            assert (health.status_code, health.json()["missing"][0]) == (503, "postgres")
        eventually(lambda: "reconnection attempt" in processes.log("worker")[earlier:])
    assert flight.assert_unharmed() == RESTARTED
    assert "PoolTimeout" not in processes.log("worker")[earlier:]


def test_dropped_database_connections(processes, flight):
    with superuser_connection(processes.stack) as database:
        database.execute("""
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'tillproof_app'
        """)
    flight.resume()
    processes.restore()
    assert flight.assert_unharmed() == [(1, 1), (0, 1), (0, 1)]


def test_a_call_that_could_not_be_stored_is_never_the_agents_fault(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    charge, agent.script = turn.charge(), refunds
    processes.sql("REVOKE INSERT ON actions FROM tillproof_runtime")
    try:
        assert turn.refund(charge).status_code == 500
    finally:
        processes.sql("GRANT INSERT ON actions TO tillproof_runtime")
    turn.answer(REFUSED)
    assert_unharmed(org, run_id, {OWED: PASS})


def test_a_run_whose_event_could_not_be_stored_is_announced_later(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    cancel = """
        SELECT pg_cancel_backend(pid) FROM pg_stat_activity
        WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO webhook_deliveries%'
    """
    with owner_connection(processes.stack) as holder, superuser_connection(processes.stack) as dba:
        holder.execute("BEGIN; LOCK webhook_deliveries IN SHARE MODE")
        turn.answer(refunds(turn))
        eventually(lambda: dba.execute(cancel).rowcount)
    assert_unharmed(org, run_id, {OWED: PASS})


def test_a_restart_of_redis_empty(processes, flight, outsider, scripted):
    meanwhile = scripted(keeps_the_limit)
    with processes.crashed("redis"):
        health = processes.health()
        assert (health.status_code, health.json()["missing"]) == (503, ["redis"])
        flight.resume()
        assert flight.assert_unharmed() == UNTOUCHED
        run_id = launch(outsider, meanwhile, FORBIDDEN)
    assert_unharmed(outsider, run_id, KEPT)
