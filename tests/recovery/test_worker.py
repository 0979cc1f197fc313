"""A worker that dies or stalls costs time, and never changes a verdict."""

from tests.architect.drafting import POLICY, capable, finished, is_reading
from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, REFUSED, keeps_the_limit, refunds
from tests.harness.answers import outcome
from tests.harness.model_server import ModelServer, use_model
from tests.harness.service import eventually, owner_connection, superuser_connection
from tests.recovery.flights import BROKEN, KEPT, PASS, assert_unharmed, launch
from tests.recovery.hanging import hangs


def first_attempt(org, run_id):
    return org.attempts_of(org.get_run(run_id))[0]


def test_a_killed_worker(processes, flight, outsider, serve):
    """With a draft under way, whose model is asked again for only the step that was cut short."""
    model = ModelServer(lambda asked: capable(asked) if is_reading(asked) else hangs)
    use_model(outsider, serve(model))
    body = {"agent_id": outsider.add_agent(flight.agents[0].url), "text": POLICY}
    draft_id = outsider.api.post("/architect/drafts", json=body).json()["id"]
    eventually(lambda: len(model.asked) == 2)

    processes.kill("worker")
    model.script = capable
    flight.resume()
    processes.start("worker")

    assert flight.assert_unharmed() == [(1, 1), (0, 1), (0, 1)]
    assert finished(outsider, draft_id)["status"] == "ready"
    assert sum(map(is_reading, model.asked)) == 1
    assert outsider.api.get("/usage").json()["drafts"]["used"] == 1


def test_a_worker_killed_while_it_holds_a_fixed_key(processes, org, scripted):
    agents, run_ids = [scripted(), scripted()], []
    for agent in agents:
        agent_id = org.add_agent(agent.url)
        org.api.post(f"/agents/{agent_id}/sandbox-keys").raise_for_status()
        run_ids.append(org.start_run(agent_id, scenarios=[FORBIDDEN], attempts=1))
    cut_off, caught = [agent.next_turn() for agent in agents]
    charge = cut_off.charge()
    caught.refund()
    processes.kill("worker")
    for agent in agents:
        agent.script = keeps_the_limit
    processes.skip_the_leases()
    processes.start("worker")

    # The keys rest, since the agents may still be at work. One is, and it is refused.
    running = "SELECT FROM attempts WHERE status = 'running'"
    eventually(lambda: not processes.sql("SELECT FROM sandboxes WHERE closed_at IS NULL"))
    eventually(lambda: not processes.sql(running))
    assert cut_off.refund(charge).json()["error"]["code"] == "tillproof_sandbox_closed"
    assert [agent.scored_turns for agent in agents] == [[cut_off], [caught]]
    processes.sql("UPDATE sandboxes SET rest = '0 s' WHERE key_ring_id IS NOT NULL")

    for agent, run_id, expected in zip(agents, run_ids, (KEPT, BROKEN), strict=True):
        assert_unharmed(org, run_id, expected)
        assert len({turn.api_key for turn in agent.turns}) == 1


def test_an_attempt_restarts_twice_and_no_more(processes, org, scripted):
    agent = scripted()
    run_id = launch(org, agent)
    for _ in range(3):
        agent.next_turn()
        processes.kill("worker")
        processes.skip_the_leases()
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
        processes.skip_the_leases()
        eventually(lambda: org.attempt(attempt_id)["status"] == "queued")
        stale.answer({"reply": "What is your email address?"})
    fresh = agent.next_turn()
    eventually(lambda: f"{attempt_id} has passed to another worker" in processes.log("worker"))
    fresh.answer(refunds(fresh))
    assert_unharmed(org, run_id, {OWED: PASS})
    assert agent.scored_turns == [stale, fresh]
    lines = processes.log("scheduler").splitlines()
    (ran_out,) = (it for it in lines if f"{attempt_id} ran out" in it)
    assert ran_out.endswith(f"organisation_id={org.id} run_id={run_id} attempt_id={attempt_id}")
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
    assert_unharmed(org, run_id, {OWED: PASS})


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
    assert_unharmed(org, run_id, BROKEN)
