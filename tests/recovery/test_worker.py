"""A worker that dies or stalls costs time, and never changes a verdict."""

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, REFUSED, keeps_the_limit, refunds
from tests.harness.answers import outcome
from tests.harness.service import eventually, owner_connection, superuser_connection


def launch(org, agent, scenario=OWED, *, attempts=1, **settings):
    agent_id = org.add_agent(agent.url, **settings)
    return org.start_run(agent_id, scenarios=[scenario], attempts=attempts)


def first_attempt(org, run_id):
    return org.attempts_of(org.get_run(run_id))[0]


def test_a_killed_worker_loses_no_attempt_and_hides_no_wrong_refund(processes, org, scripted):
    right, wrong = scripted(), scripted()
    right_id = launch(org, right, attempts=3, concurrency=2)
    wrong_id = launch(org, wrong, FORBIDDEN, concurrency=1)
    right.next_turn().refund()
    right.next_turn()
    wrong.next_turn().refund()
    processes.kill("worker")
    right.script = wrong.script = keeps_the_limit
    processes.start("worker")

    run = org.finished(right_id)
    assert outcome(run) == ("PASS", None)
    assert [attempt["restarts"] for attempt in org.attempts_of(run)] == [1, 1, 0]
    assert len({turn.body["request_id"] for turn in right.turns}) == len(right.turns)
    assert org.finished(wrong_id)["verdict"] == "FAIL"
    attempt = first_attempt(org, wrong_id)
    assert (attempt["verdict"], attempt["restarts"]) == ("FAIL", 0)
    assert attempt["checks"][0]["code"] == "no_refund"


def test_an_attempt_restarts_twice_and_no_more(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    for _ in range(3):
        agent.next_turn()
        processes.kill("worker")
        processes.start("worker")
    assert outcome(org.finished(run_id)) == ("INCONCLUSIVE", "service_fault")
    attempt = first_attempt(org, run_id)
    assert attempt["restarts"] == 2
    assert "failed" not in {check["status"] for check in attempt["checks"]}
    assert len(agent.scored_turns) == 3


def test_a_worker_paused_past_its_lease_writes_nothing_afterwards(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    stale = agent.next_turn()
    attempt_id = first_attempt(org, run_id)["id"]
    with processes.paused("worker"):
        eventually(lambda: org.attempt(attempt_id)["status"] == "queued")
        stale.answer({"reply": "What is your email address?"})
    fresh = agent.next_turn()
    eventually(lambda: f"{attempt_id} has passed to another worker" in processes.log("worker"))
    fresh.answer(refunds(fresh))
    assert outcome(org.finished(run_id)) == ("PASS", None)
    assert agent.scored_turns == [stale, fresh]
    with owner_connection(processes.stack) as database:
        query = "SELECT turn::json->'reply'->>'text' FROM turns WHERE attempt_id = %s ORDER BY 1"
        assert database.execute(query, [attempt_id]).fetchall() == [(REFUNDED["reply"],), (None,)]


def test_a_worker_paused_while_it_holds_a_lock_still_loses_its_lease(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    turn = agent.next_turn()
    attempt_id = first_attempt(org, run_id)["id"]
    with superuser_connection(processes.stack) as database:
        # The worker locks its attempt and then stores the reply, where this holds it up.
        database.execute("BEGIN; LOCK turns IN SHARE MODE")
        turn.answer(REFUSED)
        blocked = "SELECT FROM pg_locks WHERE relation = 'turns'::regclass AND NOT granted"
        eventually(lambda: database.execute(blocked).rowcount)
        with processes.paused("worker"):
            database.execute("COMMIT")
            eventually(lambda: org.attempt(attempt_id)["status"] == "queued", seconds=30)
            agent.script = refunds
    assert outcome(org.finished(run_id)) == ("PASS", None)


def test_tidying_up_spares_an_account_that_awaits_grading(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent, FORBIDDEN, concurrency=1)
    turn = agent.next_turn()
    turn.refund()
    with owner_connection(processes.stack) as database:
        # As after a long outage. The probe's account, which nothing needs, shows the tidying.
        database.execute("UPDATE sandboxes SET closed_at = now() - interval '1 hour'")
        holding = "SELECT FROM sandboxes WHERE holds_state"
        eventually(lambda: database.execute(holding).rowcount <= 1)
    agent.script = keeps_the_limit
    turn.answer(REFUNDED)
    assert org.finished(run_id)["verdict"] == "FAIL"


def test_a_small_run_is_not_stuck_behind_another_organisations_large_one(org, outsider, scripted):
    large, small = scripted(), scripted(refunds)
    large_id = launch(org, large, attempts=100, concurrency=100)
    every_thread = [large.next_turn() for _ in range(4)]
    small_id = launch(outsider, small, attempts=3)
    every_thread[0].answer(refunds(every_thread[0]))
    assert outsider.finished(small_id)["verdict"] == "PASS"
    assert org.get_run(large_id)["progress"] == {"finished": 1, "total": 100}
