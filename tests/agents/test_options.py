import pytest

from tests.harness.answers import faulted_fields
from tillproof.agents.models import Protocol
from tillproof.agents.presets import PRESETS
from tillproof.agents.protocols import checked_options, sends_request_id
from tillproof.infra.errors import InvalidInput

URL = "https://agent.example.com/chat"
PLAIN = {"body": {"text": "{{message}}"}, "reply_path": "reply"}
CHAT = {"model": "support"}


@pytest.mark.parametrize(
    ("protocol", "options", "field", "said"),
    [
        ("native", {"x": 1}, "options.x", "no such field"),
        ("json", PLAIN | {"body": {"t": "{{mesage}}"}}, "options.body", "mean {{message}}?"),
        ("json", PLAIN | {"body": {"t": "Hello"}}, "options.body", "Put {{message}}"),
        ("json", PLAIN | {"body": {"{{message}}": 1}}, "options.body", "not in its name"),
        ("json", PLAIN | {"body": '{"t": "{{message}}"}'}, "options.body", "JSON object"),
        ("json", PLAIN | {"body": ["{{message}}\ud800"]}, "options", "broken character"),
        ("json", PLAIN | {"reply_path": "a..b"}, "options.reply_path", "Write a path"),
        ("json", PLAIN | {"headers": {"Api-Key": "k"}}, "options.headers", "credential"),
        ("json", PLAIN | {"headers": {"S": "{{session_id}}"}}, "options.session_path", "where"),
        ("json", PLAIN | {"session_path": "id"}, "options.body", "Put {{session_id}}"),
        ("json", PLAIN | {"opening": {"url": "/{{message}}"}}, "options.opening.url", "not a"),
        (
            "json",
            PLAIN | {"opening": {"url": "https://{{variables.a}}/"}},
            "options.opening.url",
            "host",
        ),
        ("json", PLAIN | {"poll": {"url": "/latest"}}, "options.poll.url", "old reply"),
        ("json", PLAIN | {"poll": {"url": "/{{job_id}}"}}, "options.poll.id_path", "where"),
        ("json", PLAIN | {"poll": {}, "stream": {}}, "options.poll", "choose one"),
        ("openai", CHAT | {"body": {"messages": []}}, "options.body", "sets messages"),
        ("a2a", {"version": "2"}, "options.version", "1.0"),
    ],
    ids=range(17),
)
def test_a_mistake_is_named(protocol, options, field, said):
    with pytest.raises(InvalidInput) as caught:
        checked_options(Protocol(protocol), options, url=URL)
    assert caught.value.mistakes[0].field == field
    assert said in caught.value.mistakes[0].message


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_can_be_saved_as_it_is(name):
    options = PRESETS[name].options
    assert checked_options(Protocol.JSON, options, url=URL) == options


@pytest.mark.parametrize(
    ("protocol", "options", "sends"),
    [
        ("native", {}, True),
        ("a2a", {}, True),
        ("prompt", {}, False),
        ("json", PLAIN, False),
        ("json", PLAIN | {"poll": {"url": "/{{request_id}}"}}, False),
        ("json", PLAIN | {"headers": {"Idempotency-Key": "{{ request_id }}"}}, True),
        ("openai", CHAT, False),
        ("openai", CHAT | {"body": {"metadata": {"id": "{{request_id}}"}}}, True),
    ],
)
def test_a_request_id_counts_only_where_it_travels_with_the_turn(protocol, options, sends):
    assert sends_request_id(Protocol(protocol), options) is sends


def test_options_are_checked_against_the_protocol_and_url_on_each_change(org):
    new = {"name": "new", "url": URL, "protocol": "json"}
    assert faulted_fields(org.api.post("/agents", json=new)) == [
        "options.body",
        "options.reply_path",
    ]
    path = f"/agents/{org.add_agent(URL, protocol='json', options=PLAIN)}"
    for change, field in [
        ({"protocol": "openai"}, "options.model"),
        ({"url": URL + "{{x}}"}, "url"),
    ]:
        assert faulted_fields(org.api.patch(path, json=change)) == [field]
    assert org.api.patch(path, json={"url": f"{URL}/2"}).json()["options"] == PLAIN
    assert org.api.patch(path, json={"protocol": "native"}).json()["options"] == {}
