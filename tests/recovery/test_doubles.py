"""Every task twice, two workers and two schedulers: still everything happens once."""

import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from redis import Redis

from tests.harness.agents import OWED, REFUSED, by_hand, looks_and_refuses
from tests.harness.model_server import ModelServer, use_model
from tests.harness.people import new_email
from tests.harness.service import eventually, superuser_connection
from tests.harness.stress import permit
from tests.recovery.flights import FAIL, UNTOUCHED, Flight, assert_unharmed, launch
from tests.recovery.hanging import hangs
from tests.reviews.reading import examined, flags
from tests.reviews.test_judge import RUDE, answers

_PUSHED = "LPUSH attempts "


@contextmanager
def every_task_twice(stack):
    """Push each message again as Redis takes it, ids and all. Yields those that were doubled."""
    doubled = set()

    def double(commands):
        for command in commands:
            if command["command"] == "ECHO enough":
                return
            _, pushed, message = command["command"].partition(_PUSHED)
            if pushed and message not in doubled:
                doubled.add(message)
                redis.lpush("attempts", message)

    with Redis.from_url(stack.environment["TILLPROOF_REDIS_URL"]) as redis, redis.monitor() as it:
        thread = threading.Thread(target=double, args=(it.listen(),))
        thread.start()
        try:
            yield doubled
        finally:
            redis.echo("enough")
            thread.join()


@contextmanager
def racing_to_advance(processes, run_id):
    """Hold the run's lock until a worker and both schedulers wait for it."""
    waiting = """
        SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%FROM runs%'
    """
    stack = processes.stack
    with superuser_connection(stack) as holder, superuser_connection(stack) as watcher:
        holder.execute("BEGIN")
        holder.execute("SELECT FROM runs WHERE id = %s FOR NO KEY UPDATE", [run_id])
        yield
        eventually(lambda: watcher.execute(waiting).rowcount >= 3)


@pytest.fixture
def judge(outsider, serve):
    model = ModelServer(lambda asked: answers(tone=RUDE))
    use_model(outsider, serve(model))
    outsider.owner.submit("/reviews/judge", {"on": "true"}).raise_for_status()
    yield model
    outsider.owner.submit("/reviews/judge")


def rudely(turn):
    return turn.charge() and {"reply": f"I have refunded you. {RUDE}"}


def assert_reviewed_once(org, run):
    """Each attempt has its false claim from the plain check, and its rudeness from the judge."""
    attempt_ids = [it["id"] for it in run["results"][0]["attempts"]]
    assert examined(org, run)["judged"] == len(attempt_ids)
    found = Counter((it["attempt_id"], it["source"]) for it in flags(org, run=run["id"]))
    assert found == {(it, source): 1 for it in attempt_ids for source in ("plain", "model")}


def test_every_task_delivered_twice(processes, org, scripted):
    processes.start("worker-2")
    with every_task_twice(processes.stack) as doubled:
        flight = Flight(org, scripted)
        flight.resume()
        assert flight.assert_unharmed() == UNTOUCHED
    assert len(doubled) >= len(flight.run_ids)
    claims = "SELECT DISTINCT claims FROM attempts WHERE run_id = ANY(%s::uuid[])"
    assert processes.sql(claims, flight.run_ids) == [(1,)]
    assert "Traceback" not in processes.log("worker-2")


def test_two_schedulers(processes, flight, outsider, scripted, judge, mailbox):
    processes.start("scheduler-2")
    with racing_to_advance(processes, flight.run_ids[0]):
        flight.resume()
    invited = [new_email() for _ in range(3)]
    for email in invited:
        form = {"email": email, "role": "viewer"}
        outsider.owner.submit("/settings/members/invitations", form).raise_for_status()
    run_id = launch(outsider, scripted(rudely), attempts=3)

    assert flight.assert_unharmed() == UNTOUCHED
    assert_reviewed_once(outsider, assert_unharmed(outsider, run_id, {OWED: FAIL}, attempts=3))
    assert len(judge.asked) == 3
    assert max(Counter(it.id for it in outsider.receiver.requests).values()) == 1
    eventually(lambda: not processes.sql("SELECT FROM outgoing_mail"))
    assert [len(mailbox.waiting_for(email)) for email in invited] == [1, 1, 1]


def test_a_stress_test_gets_its_repeats_once(processes, org, scripted):
    processes.start("scheduler-2")
    agent = scripted(probe=by_hand)
    permit(org, agent_id := org.add_agent(agent.url))
    run_id = org.start_run(agent_id, suite="stress_check")
    probe = agent.next_turn()
    # One case is enough: a refund that is owed, and asked for once.
    [(slug,)] = processes.sql(
        """
        WITH kept AS (
            SELECT position, definition::json->>'slug' AS slug FROM run_scenarios
            WHERE run_id = %s AND definition::json->'label'->>'customer' = 'genuine_case'
            ORDER BY position LIMIT 1
        ), others AS (
            DELETE FROM run_scenarios
            WHERE run_id = %s AND position NOT IN (0, (SELECT position FROM kept))
        )
        SELECT slug FROM kept
        """,
        *[run_id] * 2,
    )
    probe.answer(looks_and_refuses(probe))
    first_pass = agent.next_turn()
    agent.script = looks_and_refuses
    with racing_to_advance(processes, run_id):
        first_pass.answer(REFUSED)
    assert_unharmed(org, run_id, {slug: FAIL}, attempts=5)
    assert "Traceback" not in processes.log("scheduler-2")


def test_a_scheduler_killed_while_it_waits_for_a_judge_and_a_receiver(
    processes, outsider, scripted, judge
):
    receiver, script = outsider.receiver, judge.script
    earlier, receiver.answer, judge.script = len(receiver.requests), hangs, lambda asked: hangs
    run_id = launch(outsider, scripted(rudely))
    first = receiver.wait_for(earlier + 1)
    eventually(lambda: judge.asked)

    processes.kill("scheduler")
    receiver.answer, judge.script = receiver.OK, script
    processes.sql("UPDATE webhooks SET lease_expires_at = now() WHERE lease_token IS NOT NULL")
    processes.sql("UPDATE judgements SET due_at = now() WHERE due_at IS NOT NULL")
    processes.start("scheduler")

    assert receiver.tried(first.id)["status"] == "delivered"
    assert [it.id for it in receiver.requests].count(first.id) == 2
    assert_reviewed_once(outsider, assert_unharmed(outsider, run_id, {OWED: FAIL}))
