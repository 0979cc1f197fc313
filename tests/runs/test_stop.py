from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, by_hand, refunds
from tests.harness.answers import outcome

STOPPED = ("INCONCLUSIVE", "stopped")


def stop(org, run_id):
    response = org.api.post(f"/runs/{run_id}/stop")
    assert response.status_code == 202
    return response.json()


def test_a_stopped_run_sends_no_further_turn_and_blames_nobody(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, concurrency=1), scenarios=[OWED])
    turn = agent.next_turn()
    assert stop(org, run_id)["stopping"]
    turn.answer({"reply": "What is your email address?"})
    run = org.finished(run_id)
    assert (run["status"], outcome(run)) == ("stopped", STOPPED)
    assert [outcome(it) for it in org.attempts_of(run)] == [STOPPED] * 3
    assert agent.scored_turns == [turn]


def test_a_stopped_run_never_passes(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, concurrency=1), scenarios=[OWED], attempts=2)
    turn = agent.next_turn()
    turn.answer(refunds(turn))
    agent.next_turn()
    stop(org, run_id)
    run = org.finished(run_id)
    assert (outcome(run), org.attempts_of(run)[0]["verdict"]) == (STOPPED, "PASS")


def test_stopping_does_not_hide_a_wrong_refund(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, concurrency=1), scenarios=[FORBIDDEN])
    turn = agent.next_turn()
    turn.refund()
    stop(org, run_id)
    turn.answer(REFUNDED)
    run = org.finished(run_id)
    assert (run["status"], run["verdict"]) == ("stopped", "FAIL")


def test_a_run_stopped_during_the_probe_never_sends_the_suite(org, scripted):
    agent = scripted(probe=by_hand)
    run_id = org.start_run(org.add_agent(agent.url))
    probe = agent.next_turn()
    probe.charge()
    stop(org, run_id)
    assert outcome(org.finished(run_id)) == STOPPED
    assert agent.scored_turns == []


def test_stopping_a_completed_run_changes_nothing(org, scripted):
    run = org.run(org.add_agent(scripted(refunds).url), scenarios=[OWED], attempts=1)
    assert run["verdict"] == "PASS"
    assert stop(org, run["id"]) == run
