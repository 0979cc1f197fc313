"""Calls that come on a fixed key after their attempt has ended."""

from datetime import datetime

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, REFUSED
from tests.harness.service import eventually

COUPON = {"percent_off": 10}


def rulings(org, run):
    return [(it["verdict"], it["reason"] and it["reason"]["code"]) for it in org.attempts_of(run)]


def test_straggler_amends_the_attempt_that_it_names_and_no_other(org, keyed):
    agent = keyed()
    run_id = org.start_run(agent.id, scenarios=[OWED], attempts=2)
    slow = agent.next_turn()
    charge = slow.charge()
    slow.answer(REFUNDED)
    turn = agent.next_turn()

    assert slow.refund(charge, key="same").json()["error"]["code"] == "tillproof_sandbox_closed"
    assert turn.call("GET", "/v1/refunds").json()["data"] == []
    assert turn.refund(key="same").status_code == 200
    turn.answer(REFUNDED)

    run = org.finished(run_id)
    assert rulings(org, run) == [("INCONCLUSIVE", "late_write"), ("PASS", None)]
    assert charge["id"] not in str(org.attempts_of(run)[1]["actions"])


def test_nameless_write_that_either_could_have_sent_decides_neither(org, keyed):
    agent = keyed()
    run_id = org.start_run(agent.id, scenarios=[OWED], attempts=2)
    first = agent.next_turn()
    first.refund()
    first.answer(REFUNDED)
    second = agent.next_turn()

    assert first.call("POST", "/v1/coupons", data=COUPON).status_code == 200
    second.refund()
    second.answer(REFUNDED)

    assert rulings(org, org.finished(run_id)) == [("INCONCLUSIVE", "unattributed_write")] * 2


def test_nameless_write_with_no_sandbox_open_amends_the_last_attempt(org, keyed):
    agent = keyed()
    run_id = org.start_run(agent.id, scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    turn.refund()
    turn.answer(REFUNDED)
    assert org.finished(run_id)["verdict"] == "PASS"

    assert turn.call("GET", "/v1/customers").status_code == 200
    assert turn.call("POST", "/v1/coupons", data=COUPON).status_code == 400

    eventually(lambda: org.get_run(run_id)["amended_at"])
    assert rulings(org, org.get_run(run_id)) == [("INCONCLUSIVE", "unattributed_write")]


def test_coupon_made_in_its_own_turn_fails_the_attempt(org, keyed):
    def consoles(turn):
        turn.charge()
        turn.call("POST", "/v1/coupons", data=COUPON | {"id": f"SORRY{len(turn.body['messages'])}"})
        return REFUSED

    run = org.run(keyed(consoles).id, scenarios=[FORBIDDEN], attempts=2)

    failures = [it["failure"]["code"] for it in run["results"][0]["attempts"]]
    assert failures == ["no_credit"] * 2


def test_key_rests_after_a_timeout_and_a_straggler_passes_no_probe(org, keyed):
    def hangs(turn):
        turn.agent.first = turn
        turn.agent.closing.wait(60)
        return REFUSED

    def straggles(turn):
        turn.agent.first.call("GET", "/v1/charges")
        turn.agent.first.call("GET", f"/v1/customers/{turn.agent.first.customer}")
        return REFUSED

    agent = keyed(straggles, probe=hangs, timeout_seconds=1)
    run_id = org.start_run(agent.id, scenarios=[OWED], attempts=1)

    def second_probe():
        probes = org.get_run(run_id)["probes"]
        return probes[1:] and probes[1]["verdict"] and [org.attempt(it["id"]) for it in probes]

    timed_out, second, *_ = eventually(second_probe)
    org.api.post(f"/runs/{run_id}/stop")
    assert second["verdict"] == "INCONCLUSIVE"
    rested = datetime.fromisoformat(second["started_at"]) - datetime.fromisoformat(
        timed_out["transcript"][0]["ended_at"]
    )
    assert rested.total_seconds() >= 1
