"""Stop takes hold within two seconds, whatever the attempt is waiting for."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

from starlette.responses import JSONResponse

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, refunds
from tests.harness.answers import outcome
from tests.harness.relays import NOWHERE, HandRelay, waiting_calls
from tests.harness.service import PATIENCE_SECONDS, eventually

STOPPED = ("INCONCLUSIVE", "stopped")


def stopped_in_time(org, run_id):
    org.api.post(f"/runs/{run_id}/stop").raise_for_status()
    asked_at = datetime.now(UTC)
    run = org.finished(run_id)
    assert run["status"] == "stopped"
    assert datetime.fromisoformat(run["finished_at"]) - asked_at < timedelta(seconds=2)
    return run


def opening_of(org, run_id):
    attempts = org.attempts_of(org.get_run(run_id))
    return attempts and attempts[0]["transcript"] and attempts[0]["transcript"][0]


def test_while_the_agent_hangs_what_it_has_done_is_graded(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url, concurrency=2), scenarios=[FORBIDDEN])
    turns = [agent.next_turn(), agent.next_turn()]
    turns[0].refund()
    charge = turns[1].charge()

    run = stopped_in_time(org, run_id)

    attempts = org.attempts_of(run)
    assert sorted(it["verdict"] for it in attempts[:2]) == ["FAIL", "INCONCLUSIVE"]
    assert [it["transcript"][0]["error"] for it in attempts[:2]] == [
        attempts[2]["reason"]["message"]
    ] * 2
    assert turns[1].refund(charge).json()["error"]["code"] == "tillproof_sandbox_closed"
    assert len(agent.scored_turns) == 2


def test_while_a_retry_after_is_waited_out(org, scripted):
    agent = scripted()
    run_id = org.start_run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    agent.next_turn().answer(JSONResponse({}, 429, {"Retry-After": "40"}))
    eventually(lambda: opening_of(org, run_id))

    assert outcome(stopped_in_time(org, run_id)) == STOPPED
    assert len(agent.scored_turns) == 1


def test_while_the_sandbox_settles_and_it_is_then_no_pass(org, scripted):
    agent_id = org.add_agent(scripted(refunds, probe=refunds).url, settle_seconds=30)
    run_id = org.start_run(agent_id, scenarios=[OWED], attempts=1)
    eventually(lambda: (turn := opening_of(org, run_id)) and turn["reply"])

    (attempt,) = org.attempts_of(stopped_in_time(org, run_id))
    assert (outcome(attempt), len(attempt["effects"])) == (STOPPED, 1)
    assert attempt["transcript"][0]["reply"]["text"] == REFUNDED["reply"]


def test_while_hooks_hang_we_hang_up_and_still_call_the_tear_down(org, serve):
    called, hung_up, over = [], [], threading.Event()

    async def hangs(scope, receive, send):
        called.append(scope["path"])
        while scope["path"] == "/up" and (await receive())["type"] != "http.disconnect":
            pass
        hung_up.append(scope["path"])
        await asyncio.to_thread(over.wait, PATIENCE_SECONDS)
        await JSONResponse({})(scope, receive, send)

    url = serve(hangs)
    hooks = {"set_up": f"{url}/up", "tear_down": f"{url}/down"}
    run_id = org.start_run(org.add_agent(url, hooks=hooks), scenarios=[OWED])
    eventually(lambda: called)
    try:
        assert outcome(stopped_in_time(org, run_id)) == STOPPED
        eventually(lambda: sorted(hung_up) == ["/down", "/up"])
    finally:
        over.set()


def test_while_a_relay_holds_the_call(service, org):
    run_id = org.start_run(org.add_agent(NOWHERE, relay_only=True), scenarios=[OWED], relay=True)
    HandRelay(org, run_id).take()

    assert outcome(stopped_in_time(org, run_id)) == STOPPED
    eventually(lambda: not waiting_calls(service, run_id), seconds=10)
