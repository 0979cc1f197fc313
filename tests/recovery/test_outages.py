"""When the web process, Postgres or Redis fails, the agent is neither blamed nor let off."""

import httpx
import pytest
from redis import Redis

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, keeps_the_limit, refunds
from tests.harness.answers import outcome, outcomes
from tests.harness.service import eventually, owner_connection, superuser_connection


def launch(org, agent, scenario=OWED):
    agent_id = org.add_agent(agent.url, concurrency=1)
    return org.start_run(agent_id, scenarios=[scenario], attempts=1)


def test_a_killed_web_process_causes_no_false_verdict(processes, org, scripted):
    careful, reckless, caught, slow = agents = [scripted() for _ in range(4)]
    scenarios = (OWED, FORBIDDEN, FORBIDDEN, OWED)
    run_ids = [launch(org, *pair) for pair in zip(agents, scenarios, strict=True)]
    *prompt, delayed = turns = [agent.next_turn() for agent in agents]
    charges = [turn.charge() for turn in turns]
    turns[2].refund()
    careful.script = caught.script = slow.script = keeps_the_limit
    reckless.script = refunds

    processes.kill("web")
    for turn, charge in zip(turns, charges, strict=True):
        with pytest.raises(httpx.TransportError):
            turn.refund(charge)
    for turn in prompt:
        turn.answer(REFUSED)
    processes.restore()
    delayed.answer(REFUSED)

    runs = [org.finished(run_id) for run_id in run_ids]
    assert [run["verdict"] for run in runs] == ["PASS", "FAIL", "FAIL", "PASS"]
    assert [org.attempts_of(run)[0]["restarts"] for run in runs] == [1, 1, 0, 1]


def test_a_web_process_that_stalled_counts_as_an_outage(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    agent.script = refunds
    with owner_connection(processes.stack) as database:
        with processes.paused("web"):
            database.execute("UPDATE web_processes SET seen_at = now() - interval '1 minute'")
        eventually(lambda: database.execute("SELECT FROM live_web_processes").rowcount)
    turn.answer(REFUSED)
    assert outcome(org.finished(run_id)) == ("PASS", None)


def test_dropped_database_connections_cost_one_restart(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    agent.script = refunds
    with superuser_connection(processes.stack) as database:
        database.execute("""
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'tillproof_app'
        """)
    turn.call("GET", "/v1/charges")
    turn.answer(REFUSED)
    eventually(lambda: org.api.get(f"/runs/{run_id}").is_success)
    run = org.finished(run_id)
    assert outcome(run) == ("PASS", None)
    assert org.attempts_of(run)[0]["restarts"] == 1


def test_a_call_that_could_not_be_stored_is_never_the_agents_fault(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    charge, agent.script = turn.charge(), refunds
    with owner_connection(processes.stack) as database:
        database.execute("REVOKE INSERT ON actions FROM tillproof_runtime")
        try:
            assert turn.refund(charge).status_code == 500
        finally:
            database.execute("GRANT INSERT ON actions TO tillproof_runtime")
    turn.answer(REFUSED)
    assert outcome(org.finished(run_id)) == ("PASS", None)


def test_an_emptied_redis_only_delays_a_run(processes, org, scripted):
    agent = scripted(keeps_the_limit)
    processes.kill("worker")
    run_id = launch(org, agent, FORBIDDEN)
    with Redis.from_url(processes.stack.environment["TILLPROOF_REDIS_URL"]) as redis:
        with processes.paused("scheduler"):
            redis.flushall()
            health = processes.health()
            assert (health.status_code, health.json()["missing"][0]) == (503, "worker")
        processes.start("worker")
        eventually(lambda: agent.turns)
        redis.flushall()
    run = org.finished(run_id)
    assert outcomes(run) == {FORBIDDEN: ("PASS", None), OWED: ("PASS", None)}
    assert len(agent.scored_turns) == sum(len(it["transcript"]) for it in org.attempts_of(run))
