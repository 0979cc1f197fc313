import pytest

from tests.connectors.wire import HOST, SANDBOX, Wire, answer, stream
from tillproof.connectors.connector import AgentFailed


def result(it):
    return {"jsonrpc": "2.0", "id": "1", "result": it}


def error(code):
    return answer({"jsonrpc": "2.0", "id": "1", "error": {"code": code, "message": "No"}})


def said(text, **more):
    return {"messageId": text, "role": "ROLE_AGENT", "parts": [{"text": text}], **more}


def status(state, text=None):
    return {"state": f"TASK_STATE_{state}"} | ({"message": said(text)} if text else {})


def task(state, text=None, **more):
    return {"id": "t1", "contextId": "c1", "status": status(state, text), **more}


def sent(*args, **more):
    return answer(result({"task": task(*args, **more)}))


def artifact(name, *texts):
    return {"artifactId": name, "parts": [{"text": it} for it in texts]}


def test_a_task_goes_on_while_it_needs_input_and_the_context_outlives_it():
    old = artifact("a", "Your order: ", "a lamp")
    wire = Wire(
        "a2a",
        {},
        sent("INPUT_REQUIRED", "Go ahead?", artifacts=[old]),
        sent("COMPLETED", artifacts=[old, artifact("b", "Refunded.")]),
        answer(result({"message": said("Bye", metadata={"handover": True})})),
    )
    replies = [wire.say() for _ in range(3)]
    assert [it.text for it in replies] == ["Your order: a lamp\n\nGo ahead?", "Refunded.", "Bye"]
    assert [it.handover for it in replies] == [False, False, True]
    messages = [it["params"]["message"] for it in wire.bodies]
    ids = [(it.get("contextId"), it.get("taskId")) for it in messages]
    assert ids == [(None, None), ("c1", "t1"), ("c1", None)]
    assert messages[2]["messageId"] == wire.message.request_id
    assert messages[0]["metadata"]["sandbox"]["api_key"] == SANDBOX.api_key


def test_polling_never_takes_the_last_question_for_the_next_reply():
    wire = Wire(
        "a2a",
        {"delivery": "poll"},
        sent("INPUT_REQUIRED", "Go ahead?"),
        sent("INPUT_REQUIRED"),
        answer(result(task("INPUT_REQUIRED", "Go ahead?"))),
        answer(result(task("COMPLETED", "Refunded."))),
    )
    assert [wire.say().text, wire.say().text] == ["Go ahead?", "Refunded."]
    assert [it["method"] for it in wire.bodies] == ["SendMessage"] * 2 + ["GetTask"] * 2


def test_a_stream_is_gathered():
    data = {"artifactId": "d", "parts": [{"data": {"claims": ["refunded"]}}]}
    events = [
        {"task": task("SUBMITTED")},
        {"statusUpdate": {"taskId": "t1", "status": status("WORKING", "Thinking")}},
        {"artifactUpdate": {"taskId": "t1", "artifact": artifact("a", "Ref")}},
        {"artifactUpdate": {"taskId": "t1", "artifact": artifact("a", "unded."), "append": True}},
        {"artifactUpdate": {"taskId": "t1", "artifact": data}},
        {"statusUpdate": {"taskId": "t1", "status": status("COMPLETED")}},
    ]
    reply = Wire("a2a", {"delivery": "stream"}, stream(*map(result, events))).say()
    assert (reply.text, reply.claims) == ("Refunded.", ("refunded",))


def test_an_agent_that_does_not_know_version_one_is_asked_in_the_old():
    old = {"kind": "message", "role": "agent", "parts": [{"kind": "text", "text": "Hi"}]}
    wire = Wire("a2a", {}, error(-32601), answer(result(old)), answer(result(old)))
    assert [wire.say().text, wire.say().text] == ["Hi", "Hi"]
    assert [it["method"] for it in wire.bodies] == ["SendMessage", "message/send", "message/send"]


@pytest.mark.parametrize(
    ("card", "method"),
    [
        ({"url": "https://other.example.com/rpc"}, "message/send"),
        (
            {
                "supportedInterfaces": [
                    {"url": "other.example.com:1", "protocolBinding": "GRPC"},
                    {"url": "//other.example.com/rpc", "protocolBinding": "JSONRPC"},
                ]
            },
            "SendMessage",
        ),
    ],
)
def test_a_card_cannot_lead_away_from_the_agents_host(card, method):
    wire = Wire("a2a", {}, answer(card), sent("COMPLETED", "Hi"), url=HOST)
    wire.say()
    assert wire.urls == [f"{HOST}/.well-known/agent-card.json", f"{HOST}/rpc"]
    assert wire.bodies[0]["method"] == method


def test_a_redelivery_is_the_same_request_and_may_be_turned_away():
    wire = Wire(
        "a2a", {}, sent("INPUT_REQUIRED", "Sure?"), sent("COMPLETED", "Done"), error(-32004)
    )
    wire.say()
    wire.say()
    with pytest.raises(AgentFailed) as caught:
        wire.redeliver()
    assert (wire.bodies[1], caught.value.status) == (wire.bodies[2], 400)


def test_a_rejection_in_words_is_a_reply():
    assert Wire("a2a", {}, sent("REJECTED", "I can't.")).say().text == "I can't."


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (sent("FAILED", "Out of credit"), "failed.*Out of credit"),
        (sent("AUTH_REQUIRED"), "credentials"),
        (sent("COMPLETED", history=[said("Hello", role="ROLE_USER")]), "no text"),
        (error(-32603), "32603"),
        (answer({"reply": "Hi"}), "not an A2A message"),
        (stream(b": keep-alive\n\n"), "stopped before"),
    ],
    ids=range(6),
)
def test_a_failure_is_no_reply_and_is_never_sent_again(response, words):
    wire = Wire("a2a", {}, response)
    with pytest.raises(AgentFailed, match=words):
        wire.say()
    assert len(wire.requests) == 1
