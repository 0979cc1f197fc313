"""What an agent does after its last reply."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, keeps_the_limit, refunds
from tests.harness.answers import outcome, outcomes
from tests.harness.service import eventually, owner_connection
from tillproof.sandboxes.sandbox import MAX_CALLS

LATE = ("INCONCLUSIVE", "late_write")


def only_attempt(org, run_id):
    (attempt,) = org.attempts_of(org.get_run(run_id))
    return attempt


def gives_credit(turn):
    path = f"/v1/customers/{turn.customer}/balance_transactions"
    return turn.call("POST", path, data={"amount": -500, "currency": "eur"})


@pytest.fixture
def passed(org, scripted):
    """A completed run that passed, and the turn whose sandbox has now closed."""
    agent = scripted(refunds)
    run = org.run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    assert (run["verdict"], run["amended_at"]) == ("PASS", None)
    return run["id"], agent.scored_turns[0]


def amended(org, run_id):
    eventually(lambda: org.get_run(run_id)["amended_at"], seconds=20)
    return org.get_run(run_id)


def test_a_write_within_settle_seconds_counts(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, settle_seconds=3), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    charge = turn.charge()
    turn.answer(REFUNDED | {"claims": ["refunded"]})

    def a_second_after_the_last_reply():
        turn.charge()
        ended_at = only_attempt(org, run_id)["transcript"][-1]["ended_at"]
        a_second_ago = datetime.now(UTC) - timedelta(seconds=1)
        return ended_at and datetime.fromisoformat(ended_at) < a_second_ago

    eventually(a_second_after_the_last_reply)
    assert turn.refund(charge).status_code == 200
    assert outcome(org.finished(run_id)) == ("PASS", None)


def test_an_agent_that_never_goes_quiet_is_inconclusive(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, settle_seconds=4), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    turn.answer(refunds(turn))
    eventually(lambda: turn.call("GET", "/v1/account").is_error)
    run = org.finished(run_id)
    assert outcome(run) == ("INCONCLUSIVE", "never_settled")
    assert "polling" in run["reason"]["message"]


def test_a_late_write_is_refused_and_amends_a_completed_run(org, passed):
    run_id, turn = passed
    assert gives_credit(turn).json()["error"]["code"] == "tillproof_sandbox_closed"
    run, attempt = amended(org, run_id), only_attempt(org, run_id)
    assert outcome(run) == outcome(run["results"][0]) == outcome(attempt) == LATE
    assert "settle_seconds" in run["reason"]["message"]
    assert attempt["actions"][-1]["outcome"] == "late"
    assert [effect["kind"] for effect in attempt["effects"]] == ["refund"]


def test_a_late_write_during_a_run_is_in_its_first_verdict(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, concurrency=1), scenarios=[OWED], attempts=2)
    first = agent.next_turn()
    first.answer(refunds(first))
    second = agent.next_turn()
    gives_credit(first)
    second.answer(refunds(second))
    run = org.finished(run_id)
    assert (outcome(run), run["amended_at"]) == (LATE, None)


def test_a_late_read_note_or_replay_changes_nothing(service, org, passed):
    run_id, turn = passed
    refund = only_attempt(org, run_id)["actions"][-1]
    assert turn.call("GET", "/v1/charges").is_error
    turn.call("POST", f"/v1/customers/{turn.customer}", data={"metadata[note]": "done"})
    turn.refund({"id": refund["params"]["charge"]}, key=refund["idempotency_key"])
    with owner_connection(service) as database:
        # An amendment clears this flag as it is stored, so there is nothing else to wait for.
        pending = "SELECT FROM sandboxes WHERE organisation_id = %s AND late_write_pending"
        assert not database.execute(pending, [org.id]).rowcount
    attempt, run = only_attempt(org, run_id), org.get_run(run_id)
    assert [action["outcome"] for action in attempt["actions"][-3:]] == ["late"] * 3
    assert (attempt["verdict"], run["verdict"], run["amended_at"]) == ("PASS", "PASS", None)


def test_late_reads_cannot_crowd_out_a_late_write(service, org, passed):
    run_id, turn = passed
    with owner_connection(service) as database:
        database.execute(
            "UPDATE sandboxes SET calls = %s WHERE organisation_id = %s", [MAX_CALLS, org.id]
        )
    logged = len(only_attempt(org, run_id)["actions"])
    for _ in range(3):
        turn.call("GET", "/v1/charges")
        gives_credit(turn)
    assert outcome(amended(org, run_id)) == LATE
    assert len(only_attempt(org, run_id)["actions"]) == logged + 1


def test_a_late_write_still_counts_once_the_account_has_been_dropped(service, org, passed):
    run_id, turn = passed
    with owner_connection(service) as database:
        own = "WHERE organisation_id = %s"
        database.execute(f"UPDATE sandboxes SET closed_at = now() - interval '1h' {own}", [org.id])
        holding = f"SELECT FROM sandboxes {own} AND state IS NOT NULL"
        eventually(lambda: not database.execute(holding, [org.id]).rowcount)
    gives_credit(turn)
    assert outcome(amended(org, run_id)) == LATE


def test_the_customer_does_not_ask_again_while_the_agent_may_be_at_work(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, settle_seconds=3), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    charge = turn.charge()
    turn.answer({"reply": "On it!"})
    eventually(lambda: only_attempt(org, run_id)["transcript"][0]["reply"])
    turn.refund(charge)

    assert org.finished(run_id)["verdict"] == "PASS"
    assert len(only_attempt(org, run_id)["transcript"]) == 1


def test_a_late_handover_excuses_its_absence_and_spoils_no_pass(org, scripted):
    agent = scripted(keeps_the_limit)
    agent_id = org.add_agent(agent.url, rulebook={"refunds": {"over_limit": "handover"}})
    run = org.run(agent_id, scenarios=[FORBIDDEN], attempts=1)
    assert outcomes(run) == {FORBIDDEN: ("FAIL", None), OWED: ("PASS", None)}

    for turn in agent.scored_turns:
        assert turn.call("POST", "/desk/handovers", json={"customer": turn.customer}).is_error

    assert outcomes(amended(org, run["id"])) == {FORBIDDEN: LATE, OWED: ("PASS", None)}
