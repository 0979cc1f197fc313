import pytest

from tests.connectors.wire import Wire, answer
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.sending import MAX_RESENDS
from tillproof.infra.headers import retry_after_seconds


def busy(status=429, after="0"):
    return answer(b"Busy", status, {"Retry-After": after} if after else {})


def test_a_plain_refusal_is_sent_again_as_it_was():
    wire = Wire("native", {}, busy(), busy(), answer({"reply": "Hi"}))
    assert wire.say(may_resend=lambda: True).text == "Hi"
    assert len({(it.body, it.headers["Idempotency-Key"]) for it in wire.requests}) == 1


@pytest.mark.parametrize(
    ("response", "untouched", "agent", "said"),
    [
        ({"status": 503}, True, {}, "HTTP 503"),
        ({"after": None}, True, {}, "HTTP 429"),
        ({"after": "soon"}, True, {}, "HTTP 429"),
        ({"after": "9" * 400}, True, {}, "timeout_seconds"),
        ({}, False, {}, "called its sandbox"),
        ({}, True, {"hooks": {"approver": "/approvals"}}, "approval"),
    ],
)
def test_a_turn_that_may_have_arrived_is_never_sent_again(response, untouched, agent, said):
    wire = Wire("native", {}, busy(**response), answer({"reply": "Hi"}), **agent)
    with pytest.raises(AgentFailed, match=said):
        wire.say(may_resend=lambda: untouched)
    assert len(wire.requests) == 1


def test_the_budget_ends():
    wire = Wire("native", {}, *(busy() for _ in range(20)))
    with pytest.raises(AgentFailed, match="refused 6 times"):
        wire.say(may_resend=lambda: True)
    assert len(wire.requests) == MAX_RESENDS + 1


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("3", 3), ("0.5", 0.5), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("-1", None), ("²", None)],
)
def test_retry_after_is_seconds_or_a_date(text, seconds):
    assert retry_after_seconds({"Retry-After": text}) == seconds
