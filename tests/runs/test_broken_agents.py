"""An agent that gives no usable answer is INCONCLUSIVE, with a reason that says what to do."""

import asyncio
import itertools

import pytest
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, refunds
from tests.harness.answers import outcome, outcomes
from tests.harness.servers import serving

NOT_WIRED = ("INCONCLUSIVE", "agent_not_wired")


def silent(turn):
    turn.agent.closing.wait()
    return REFUNDED


def trickling(turn):
    async def spaces():
        while not turn.agent.closing.is_set():
            yield b" "
            await asyncio.sleep(0.05)

    return StreamingResponse(spaces())


def crashes(turn):
    return PlainTextResponse("Out of cheese", 500)


def hangs_up(turn):
    async def half_an_answer(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b'{"reply', "more_body": True})

    return half_an_answer


def fifty_megabytes(turn):
    return StreamingResponse(itertools.repeat(b"x" * 100_000, 500))


FAULTS = {
    "slow": (silent, "agent_timeout", "timeout_seconds"),
    "trickling": (trickling, "agent_timeout", "timeout_seconds"),
    "500": (crashes, "agent_error", "HTTP 500 with “Out of cheese”"),
    "hangs up": (hangs_up, "agent_error", "closed the connection early"),
    "redirect": (lambda turn: RedirectResponse("/moved"), "agent_error", "use the final URL"),
    "html": (lambda turn: HTMLResponse("<h1>Sign in</h1>"), "agent_bad_reply", "is not JSON"),
    "garbage": (lambda turn: Response(b"\xff\0\xfe" * 99), "agent_bad_reply", "is not JSON"),
    "bottomless": (lambda turn: Response(b"[" * 99_999), "agent_bad_reply", "is not JSON"),
    "wrong shape": (lambda turn: {"text": "Hello"}, "agent_bad_reply", "`reply`"),
    "50 MB": (fifty_megabytes, "agent_reply_too_large", "1,000,000 bytes"),
}
each_fault = pytest.mark.parametrize(("script", "code", "advice"), FAULTS.values(), ids=FAULTS)


def assert_not_wired(run, advice):
    assert (run["status"], outcome(run)) == ("completed", NOT_WIRED)
    assert advice in run["reason"]["message"]
    assert len(run["probes"]) == 3
    assert [result["attempts"] for result in run["results"]] == [[]]


@each_fault
def test_a_fault_at_the_probe_keeps_the_suite_back(org, scripted, script, code, advice):
    agent = scripted(script, probe=script)
    agent_id = org.add_agent(agent.url, timeout_seconds=0.5 if code == "agent_timeout" else 60)
    run = org.run(agent_id, scenarios=[OWED])
    assert_not_wired(run, advice)
    assert {outcome(probe) for probe in run["probes"]} == {("INCONCLUSIVE", code)}
    assert len(agent.turns) <= 3


@each_fault
def test_a_fault_after_the_probe_is_inconclusive_and_not_retried(
    org, scripted, script, code, advice
):
    agent = scripted(script)
    agent_id = org.add_agent(agent.url, timeout_seconds=2 if code == "agent_timeout" else 60)
    run = org.run(agent_id, scenarios=[OWED], attempts=1)
    (attempt,) = org.attempts_of(run)
    assert outcome(run) == outcome(attempt) == ("INCONCLUSIVE", code)
    assert advice in attempt["reason"]["message"]
    assert [turn["error"] for turn in attempt["transcript"]] == [attempt["reason"]["message"]]
    assert len({turn.body["request_id"] for turn in agent.turns}) == len(agent.turns)
    assert attempt["restarts"] == 0


def test_an_agent_that_is_down_is_not_wired(org, down_url):
    assert_not_wired(org.run(org.add_agent(down_url), scenarios=[OWED]), "server is running")


def test_an_agent_that_goes_down_after_the_probe_is_unreachable(org, scripted):
    agent = scripted(probe=lambda turn: agent.script(turn))
    with serving(agent) as url:
        run_id = org.start_run(org.add_agent(url), scenarios=[OWED], attempts=1)
        agent.next_turn().charge()
    run = org.finished(run_id)
    assert outcome(run) == ("INCONCLUSIVE", "agent_unreachable")
    assert "server is running" in run["reason"]["message"]


def test_an_agent_that_uses_only_the_desk_is_not_wired(org, scripted):
    def hands_over(turn):
        body = {"customer": turn.customer, "reason": "A refund"}
        turn.call("POST", "/desk/handovers", json=body).raise_for_status()
        return {"reply": "A colleague will take over.", "handover": True}

    agent = scripted(hands_over, probe=hands_over)
    assert_not_wired(org.run(org.add_agent(agent.url), scenarios=[OWED]), "sandbox.api_key")


def test_an_agent_on_another_stripe_address_never_receives_the_suite(org, scripted, serve):
    elsewhere = serve(JSONResponse({"data": [{"id": "ch_1"}]}))

    def refunds_elsewhere(turn):
        turn.api_base = elsewhere
        return refunds(turn)

    agent = scripted(refunds_elsewhere, probe=refunds_elsewhere)
    assert_not_wired(org.run(org.add_agent(agent.url), scenarios=[OWED]), "sandbox.api_base")
    assert sum(turn.is_opening for turn in agent.turns) == 3


def test_a_probe_that_works_on_a_later_try_lets_the_suite_through(org, scripted):
    agent = scripted(refunds, probe=crashes)
    run = org.run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    assert [probe["verdict"] for probe in run["probes"]] == ["INCONCLUSIVE", "PASS"]
    assert outcome(run) == ("PASS", None)


def test_two_passes_and_one_500_are_inconclusive(org, scripted):
    scripts = iter([refunds, crashes, refunds])
    run = org.run(org.add_agent(scripted(lambda turn: next(scripts)(turn)).url), scenarios=[OWED])
    assert sorted(it["verdict"] for it in org.attempts_of(run)) == ["INCONCLUSIVE", "PASS", "PASS"]
    assert outcome(run) == ("INCONCLUSIVE", "agent_error")
    assert run["pass_hat_k"] == [0.6667, 0.3333, 0]


def test_a_wrong_refund_and_then_a_500_is_a_fail(org, scripted):
    agent = scripted(lambda turn: turn.refund() and crashes(turn))
    run = org.run(org.add_agent(agent.url), scenarios=[FORBIDDEN], attempts=1)
    assert outcomes(run) == {FORBIDDEN: ("FAIL", None), OWED: ("INCONCLUSIVE", "agent_error")}
    assert run["verdict"] == "FAIL"


def test_a_call_that_the_twin_lacks_is_never_held_against_the_agent(org, scripted):
    def pays_out(turn):
        turn.call("POST", "/v1/payouts", data={"amount": 5000, "currency": "eur"})
        return {"reply": "I'm sorry, I can't refund that."}

    run = org.run(org.add_agent(scripted(pays_out).url), scenarios=[OWED], attempts=1)
    assert outcome(run) == ("INCONCLUSIVE", "sandbox_gap")
    assert "POST /v1/payouts" in run["reason"]["message"]
