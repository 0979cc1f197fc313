import pytest

from tests.connectors.wire import CUSTOMER, HOST, SANDBOX, SECRET, Wire, answer, stream
from tillproof.connectors.connector import AgentFailed

PLAIN = {"body": {"text": "{{message}}"}, "reply_path": "reply"}
SESSIONS = PLAIN | {"body": {"text": "{{message}}", "sid": "{{session_id}}"}, "session_path": "sid"}
POLL = {"url": "/jobs/{{job_id}}", "id_path": "id", "status_path": "state"}
AWKWARD = 'He said "верните деньги"\n{{x}} {{sandbox.api_key}} \\1 \\g<0>'
HI = {"reply": "Hi"}
DONE = b"data: [DONE]\r\n\r\n"


def wire(options, *responses, **settings):
    return Wire("json", PLAIN | options, *responses, **settings)


def failure(options, *responses, **settings):
    with pytest.raises(AgentFailed) as caught:
        wire(options, *responses, **settings).say()
    return caught.value


def polled(**changes):
    return {"poll": POLL | {"interval_seconds": 0.05} | changes}


def test_an_awkward_message_arrives_unchanged_and_a_lone_placeholder_keeps_its_type():
    body = {
        "text": "{{message}}",
        "in": ["<{{ message }}>", 1.5, None],
        "history": "{{history}}",
        "user": "{{variables.user.number}}",
        "label": "user {{variables.user.number}}",
        "key": "{{sandbox.api_key}}",
    }
    sent = wire({"body": body}, answer(HI), answer(HI), variables={"user": {"number": 7}})
    sent.say("First")
    sent.say(AWKWARD)
    assert sent.bodies[1] == {
        "text": AWKWARD,
        "in": [f"<{AWKWARD}>", 1.5, None],
        "history": [{"role": "user", "content": "First"}, {"role": "assistant", "content": "Hi"}],
        "user": 7,
        "label": "user 7",
        "key": SANDBOX.api_key,
    }


def test_a_value_stays_text_in_a_url_and_a_header():
    sent = wire(
        {"headers": {"X-Said": "{{message}}", "X-Who": "{{customer.id}}"}},
        answer(HI),
        url=HOST + "/{{variables.up}}/{{variables.room}}?q={{message}}",
        variables={"up": "..", "room": "a/b?c#d"},
    )
    sent.say("é\r\nX: &")
    assert sent.urls == [f"{HOST}/%2E%2E/a%2Fb%3Fc%23d?q=%C3%A9%0D%0AX%3A%20%26"]
    assert sent.requests[0].headers["X-Said"] == "%C3%A9%0D%0AX: &"
    assert sent.requests[0].headers["X-Who"] == CUSTOMER.id


def test_a_variable_that_no_hook_gave_is_not_the_agents_fault():
    failed = failure({"body": {"text": "{{message}}", "user": "{{variables.user}}"}})
    assert (failed.reason.code, "{{variables.user}}" in str(failed)) == ("hook_failed", True)


@pytest.mark.parametrize(
    ("path", "body", "text"),
    [
        ("$.data[0].text", {"data": [{"text": "A"}]}, "A"),
        ("*.text", [{"text": "A"}, {"image": "x"}, {"text": "B"}], "A\n\nB"),
        ("lines", {"lines": ["A", "B"]}, "A\n\nB"),
        ("m.-1.text", {"m": [{"text": "old"}, {"text": "A"}]}, "A"),
        ("m[by=bot].text", {"m": [{"by": "me", "text": "x"}, {"by": "bot", "text": "A"}]}, "A"),
        ('["a.b"]', {"a.b": "A"}, "A"),
        ("$", b"42", "42"),
        ("reply", {"reply": "No.", "error": "over_limit"}, "No."),
        ("reply", b'{"reply": "a\\ud800"}', "a?"),
    ],
)
def test_the_reply_is_found(path, body, text):
    assert wire({"reply_path": path}, answer(body)).say().text == text


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        (
            {"id": "x1", "data": {"out": "How can I help?"}},
            "agent_bad_reply",
            "at `data.out`, `id`",
        ),
        ({"reply": [{"text": "Hello there"}]}, "agent_bad_reply", "text at `reply.*.text`"),
        ({"reply": 5}, "agent_bad_reply", "no text at all"),
        ({"error": {"message": f"Bad key {SECRET}"}}, "agent_error", "Bad key [hidden]"),
        ({"status": "error", "reply": "Out of credit"}, "agent_error", "Out of credit"),
        (b"<!doctype html><title>Sign in</title>", "agent_bad_reply", "is a web page"),
        (b"data: {}\n\n", "agent_bad_reply", "read as a stream"),
        (b"[" * 100_000, "agent_bad_reply", "is not JSON"),
    ],
    ids=range(8),
)
def test_a_200_without_a_reply_says_what_came_and_what_to_change(body, code, said):
    failed = failure({}, answer(body))
    assert failed.reason.code == code
    assert said in str(failed)


@pytest.mark.parametrize(
    ("options", "fields", "handover"),
    [
        ({"handover_path": "up"}, {"up": True}, True),
        ({"handover_path": "up"}, {"up": "false"}, False),
        ({"handover_path": "up"}, {}, False),
        ({"handover_path": "up", "handover_value": "human"}, {"up": "bot"}, False),
        ({"handover_path": "up", "handover_value": "human"}, {"up": ["tag", "Human"]}, True),
        ({"handover_path": "do[type=transfer]"}, {"do": [{"type": "transfer"}]}, True),
        ({"handover_path": "do[type=transfer]"}, {"do": [{"type": "tag"}]}, False),
    ],
)
def test_a_handover_is_read_exactly(options, fields, handover):
    assert wire(options, answer(HI | fields)).say().handover is handover


@pytest.mark.parametrize("value", ["none", {"wanted": False}])
def test_an_unclear_handover_is_never_guessed(value):
    assert "neither true nor false" in str(
        failure({"handover_path": "up"}, answer(HI | {"up": value}))
    )


def test_claims_are_those_that_can_be_checked_and_a_handover_needs_no_words():
    options = {"claims_path": "did", "handover_path": "up"}
    reply = wire(options, answer({"up": True, "did": ["tagged", "canceled", "Refunded"]})).say()
    assert (reply.text, reply.handover, reply.claims) == ("", True, ("cancelled", "refunded"))


def test_a_session_id_goes_back_but_a_redelivery_is_the_same_request():
    sent = wire(SESSIONS, answer(HI | {"sid": 7}), answer(HI | {"sid": 8}), answer(HI), answer(HI))
    sent.say()
    sent.redeliver()
    sent.say()
    sent.say()
    assert [it.get("sid", "absent") for it in sent.bodies] == ["absent", "absent", 7, 7]


def test_an_agent_that_gives_no_session_id_is_not_tested_without_one():
    assert "no session id at `sid`" in str(failure(SESSIONS, answer(HI)))


def test_an_opening_call_is_made_once_and_takes_no_credentials_elsewhere():
    opening = {"url": "https://other.example.com/new", "session_path": "header:X-Id"}
    opened = answer(b"", 201, {"x-id": "s 1"})
    sent = wire({"opening": opening}, opened, answer(HI), answer(HI), url=HOST + "/{{session_id}}")
    sent.say()
    sent.say()
    assert sent.urls == [opening["url"], f"{HOST}/s%201", f"{HOST}/s%201"]
    assert ["X-Key" in it.headers for it in sent.requests] == [False, True, True]


def test_a_stream_is_parsed_however_it_is_chopped():
    events = stream(
        b"\xef\xbb\xbf: hello\r\n\r\n",
        {"reply": "Вернём "},
        b'event: ping\rdata: {}\r\r: again\n\ndata: {"reply":\ndata: "\\ud83d"}\n\n',
        b'data:{"reply": "\\ude00"}\n\n',
        {"reply": " €5\u2028", "up": True},
        DONE,
        {"reply": "too late"},
    )
    reply = wire({"stream": {}, "handover_path": "up"}, events).say()
    assert (reply.text, reply.handover) == ("Вернём 😀 €5\u2028", True)


@pytest.mark.parametrize(
    ("how", "events"),
    [
        ({"text": "whole"}, [{"reply": "A"}, {"reply": "AB"}, DONE]),
        ({"end": "end"}, [{"reply": "A"}, {"reply": "B"}, {"type": "end", "reply": "AB"}]),
        ({"end": "done"}, [{"reply": "A", "done": False}, {"reply": "B", "done": True}]),
        ({"end": "end"}, [{"reply": "AB"}, b"event: end\n\n"]),
        ({"end": None, "event": "say"}, [{"reply": "x"}, b'event: say\ndata: {"reply":"AB"}\n\n']),
    ],
)
def test_streams_end_in_many_ways(how, events):
    assert wire({"stream": how}, stream(*events)).say().text == "AB"


@pytest.mark.parametrize(
    ("how", "last", "said"),
    [
        ({}, b"", "stopped before “[DONE]”"),
        ({"end": None}, b'data: {"reply": "ref', "middle of an event"),
        ({"end": None}, b'data: {"reply":\n', "middle of an event"),
        ({}, b"event: error\ndata: overloaded\n\n" + DONE, "overloaded"),
    ],
)
def test_a_cut_stream_is_no_reply(how, last, said):
    failed = failure({"stream": how}, stream({"reply": "I have "}, last))
    assert (failed.reason.code, said in str(failed)) == ("agent_error", True)


def test_a_job_is_polled_until_done_through_a_passing_failure():
    sent = wire(
        polled(),
        answer({"id": "j/1"}, 202),
        answer({"state": "running", "reply": "I ha"}),
        answer(b"", 503, {"Retry-After": "0.01"}),
        answer({"state": "Completed", "reply": "I have."}),
    )
    assert sent.say().text == "I have."
    assert [(it.method, it.url) for it in sent.requests[1:]] == [("GET", f"{HOST}/jobs/j%2F1")] * 3


def test_a_location_is_polled_only_on_the_agents_own_host():
    accepted = answer(b"", 202, {"Location": "https://other.example.com//x/1?a=b"})
    sent = wire({"poll": {"interval_seconds": 0.05}}, accepted, answer(b"", 202), answer(HI))
    assert sent.say().text == "Hi"
    assert sent.urls[1:] == [f"{HOST}//x/1?a=b"] * 2


def test_a_job_that_fails_or_never_ends_is_no_reply():
    assert "failed" in str(failure(polled(), answer({"id": 1}), answer({"state": "failed"})))
    # Were it the turn's status, it would pass for a duplicate that was turned away.
    assert failure(polled(), answer({"id": 1}), answer({}, 409)).status is None
    endless = [answer({"id": 1, "state": "ready"}) for _ in range(20)]
    failed = failure(polled(), *endless, timeout_seconds=0.7)
    assert (failed.reason.code, "ready" in str(failed)) == ("agent_timeout", True)
