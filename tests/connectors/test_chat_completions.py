import pytest

from tests.connectors.wire import CUSTOMER, SANDBOX, Wire, answer, stream
from tillproof.connectors.connector import AgentFailed

OPTIONS = {"model": "support", "handover_tool": "to_human"}
DONE = b"data: [DONE]\n\n"


def whole(finish="stop", **message):
    return answer({"choices": [{"index": 0, "message": message, "finish_reason": finish}]})


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def calls(name):
    return [{"index": 0, "function": {"name": name, "arguments": "{}"}}]


def test_the_request_is_plain_and_the_sandbox_travels_in_headers():
    options = OPTIONS | {"system": "For {{customer.id}}", "body": {"user": "{{customer.id}}"}}
    wire = Wire("openai", options, whole(content="Hi"))
    assert wire.say("{{x}}").text == "Hi"
    system = {"role": "system", "content": f"For {CUSTOMER.id}"}
    messages = [system, {"role": "user", "content": "{{x}}"}]
    assert wire.bodies == [
        {"model": "support", "user": CUSTOMER.id, "stream": False, "messages": messages}
    ]
    assert wire.requests[0].headers["X-Tillproof-Sandbox-Api-Key"] == SANDBOX.api_key


@pytest.mark.parametrize(
    ("response", "text", "handover"),
    [
        (whole(content=[{"type": "text", "text": "A"}]), "A", False),
        (whole(content=None, refusal="No"), "No", False),
        (whole("tool_calls", content=None, tool_calls=calls("to_human")), "", True),
        (whole(content="Done", tool_calls=calls("refund")), "Done", False),
        (
            stream(chunk(content="é"), chunk("stop", content="€"), {"choices": []}, DONE),
            "é€",
            False,
        ),
        (stream(chunk(content="A"), chunk("stop")), "A", False),
        (stream(chunk(tool_calls=calls("to_")), chunk(tool_calls=calls("human")), DONE), "", True),
    ],
    ids=range(7),
)
def test_a_completion_is_read(response, text, handover):
    reply = Wire("openai", OPTIONS, response).say()
    assert (reply.text, reply.handover) == (text, handover)


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (whole("length", content="I have"), "cut short"),
        (whole("tool_calls", content="One moment", tool_calls=calls("refund")), "run a tool"),
        (whole(content=""), "no text"),
        (answer({"error": {"message": "No such model"}}), "No such model"),
        (answer({"reply": "Hi"}), "not a chat completion"),
        (stream(chunk(content="I have")), "cut short"),
        (stream(chunk(content="I"), {"error": {"message": "Overloaded"}}, DONE), "Overloaded"),
    ],
    ids=range(7),
)
def test_an_unfinished_completion_is_no_reply(response, said):
    with pytest.raises(AgentFailed, match=said):
        Wire("openai", OPTIONS, response).say()
