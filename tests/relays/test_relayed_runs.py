"""Whole runs, against an agent that the server cannot reach."""

import json
import threading

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, REFUSED, Turn, refunds
from tests.harness.answers import faulted_fields, outcome, outcomes, problem
from tests.harness.meter import runs_used
from tests.harness.relays import NOWHERE, HandRelay, body_of, outwait, relay_for, waiting_calls
from tests.harness.service import PATIENCE_SECONDS, eventually, owner_connection
from tillproof.cli.relay import RelayError
from tillproof.relays.expiry import forget_old_calls

LOST = ("INCONCLUSIVE", "relay_lost")


def launch(org, *scenarios, attempts=1, **agent):
    agent_id = org.add_agent(NOWHERE, **agent)
    return org.start_run(agent_id, scenarios=scenarios or [OWED], attempts=attempts, relay=True)


@pytest.fixture
def play(scripted):
    """Acts as the agent on a call that was taken by hand."""
    agent = scripted()

    def play(relay, call, act, reply):
        act(Turn(agent, body_of(call), call["headers"]))
        piece = {"status": 200, "last": True}
        assert relay.answer(call, json.dumps(reply).encode(), **piece).status_code == 204

    return play


def test_attempts_pass_and_fail_through_a_relay_all_at_once(service, org, scripted):
    together = threading.Barrier(6)

    def script(turn):
        if turn.is_opening:
            together.wait(PATIENCE_SECONDS)
        return refunds(turn)

    agent = scripted(script)
    run_id = launch(org, OWED, FORBIDDEN, attempts=3, headers={"X-Staging": "for-elsewhere"})
    with relay_for(org, run_id, agent.url, headers={"X-Local": "mine"}) as relay:
        run = org.finished(run_id)
        relay.check()
    assert outcomes(run) == {OWED: ("PASS", None), FORBIDDEN: ("FAIL", None)}
    sent = {(it.headers.get("X-Staging"), it.headers["X-Local"]) for it in agent.turns}
    assert sent == {(None, "mine")}
    assert len({it.body["request_id"] for it in agent.turns}) == len(agent.turns)
    assert waiting_calls(service, run_id) == []


def test_hooks_go_through_the_relay_too(org, scripted, serve):
    events = []

    async def hooks(scope, receive, send):
        await Request(scope, receive).body()
        events.append((scope["path"], dict(scope["headers"]).get(b"x-local")))
        await JSONResponse({"headers": {"X-Local": "signed-in"}})(scope, receive, send)

    agent, hooks_url = scripted(refunds), serve(hooks)
    urls = {"set_up": f"{hooks_url}/up", "tear_down": f"{hooks_url}/down"}
    run_id = launch(org, hooks=urls, relay_only=True, headers={"X-Stored": "for-the-relay"})
    with relay_for(org, run_id, agent.url, headers={"X-Local": "mine"}, also=[hooks_url]):
        assert org.finished(run_id)["verdict"] == "PASS"
    assert events == [("/up", None), ("/down", None)] * 2
    sent = {(it.headers["X-Stored"], it.headers["X-Local"]) for it in agent.turns}
    assert sent == {("for-the-relay", "signed-in")}


def test_a_relay_that_never_comes_ends_the_run_and_is_then_too_late(service, org):
    run_id = launch(org)
    (sealed,) = eventually(lambda: waiting_calls(service, run_id))
    assert b"agent.invalid" not in sealed
    outwait(service, run_id)
    run = org.finished(run_id)
    assert outcome(run) == LOST
    assert "No relay came" in run["reason"]["message"]
    assert (len(run["probes"]), runs_used(org)) == (1, 0)
    assert HandRelay(org, run_id).poll().json() == {"calls": [], "awaited": [], "finished": True}


def test_a_relay_that_dies_ends_every_attempt_that_is_left(service, org, play):
    relay = HandRelay(org, run_id := launch(org, attempts=10, concurrency=1))
    play(relay, relay.take(), Turn.charge, REFUSED)
    relay.take()
    outwait(service, run_id)
    run = org.finished(run_id)
    assert outcome(run) == LOST
    assert "The relay stopped" in run["reason"]["message"]
    attempts = org.attempts_of(run)
    assert {outcome(it) for it in attempts} == {LOST}
    assert [bool(it["transcript"]) for it in attempts] == [True] + [False] * 9
    assert runs_used(org) == 1


def test_a_proven_failure_outlasts_the_relay(org, scripted):
    agent = scripted()
    run_id = launch(org, FORBIDDEN, concurrency=1)
    with relay_for(org, run_id, agent.url):
        agent.next_turn().refund()
    run = org.finished(run_id)
    assert run["verdict"] == "FAIL"
    assert sorted(map(outcome, org.attempts_of(run))) == [("FAIL", "relay_lost"), LOST]


def test_a_call_whose_poll_was_lost_is_not_sent_again_nor_blamed_on_the_agent(org, play):
    relay = HandRelay(org, run_id := launch(org, attempts=2, concurrency=1))
    play(relay, relay.take(), Turn.charge, REFUSED)
    received, lost = relay.received, relay.take()
    relay.received = received
    following = relay.take()
    assert body_of(following)["conversation_id"] != body_of(lost)["conversation_id"]
    play(relay, following, Turn.refund, REFUNDED)
    first, second = org.attempts_of(org.finished(run_id))
    assert (outcome(first), outcome(second)) == (LOST, ("PASS", None))
    assert "never sent twice" in first["reason"]["message"]


def test_pieces_are_safe_to_repeat_and_must_come_in_order(org, play, scripted):
    relay = HandRelay(org, run_id := launch(org))
    play(relay, relay.take(), Turn.charge, REFUSED)
    Turn(scripted(), body_of(call := relay.take()), {}).refund()
    assert faulted_fields(relay.answer(call)) == ["pieces.0"]
    assert faulted_fields(relay.answer(call, number=1)) == ["pieces.0.number"]
    for _ in range(2):
        assert relay.answer(call, b'{"reply": "I have ', status=200).status_code == 204
    for _ in range(2):
        assert relay.answer(call, b'refunded it."}', number=1, last=True).status_code == 204
    assert org.finished(run_id)["verdict"] == "PASS"


def test_only_one_relay_serves_a_run(org, down_url):
    first = HandRelay(org, run_id := launch(org))
    call = first.take()
    problem(first.post("polls", number=first.number), 409, "poll_overtaken")
    problem(HandRelay(org, run_id).answer(call, status=200), 409, "relay_taken")
    with (
        relay_for(org, run_id, down_url) as second,
        pytest.raises(RelayError, match="Another relay serves this run"),
    ):
        eventually(second.check)
    assert first.answer(call, status=200).status_code == 204
    assert first.post("leave").status_code == 204
    assert outcome(org.finished(run_id)) == LOST


def test_a_direct_run_and_another_organisations_have_no_relay(org, outsider, down_url):
    run_id = org.start_run(org.add_agent(down_url), scenarios=[OWED], attempts=1)
    problem(HandRelay(org, run_id).poll(), 409, "not_relayed")
    for path in ("polls", "answers", "leave"):
        problem(outsider.api.post(f"/runs/{run_id}/relay/{path}", json={}), 404, "not_found")


def test_calls_that_no_worker_waits_for_are_not_handed_out_and_are_forgotten(service, org):
    relay = HandRelay(org, run_id := launch(org))
    eventually(lambda: waiting_calls(service, run_id))
    with owner_connection(service) as database:
        database.execute(
            """
            INSERT INTO relay_calls (organisation_id, id, run_id, sealed_request, wanted_until)
            SELECT organisation_id, gen_random_uuid(), run_id, sealed_request, now()
            FROM relay_calls WHERE run_id = %s
            """,
            [run_id],
        )
    relay.take()
    forget_old_calls()
    assert waiting_calls(service, run_id) == [None]
    relay.post("leave")


def test_an_agent_that_misses_its_stored_headers_is_told_why(org, serve):
    url = serve(JSONResponse({"error": "Sign in"}, 401))
    with relay_for(org, run_id := launch(org, headers={"X-Staging": "for-elsewhere"}), url):
        assert "`--relay-header`" in org.finished(run_id)["reason"]["message"]
