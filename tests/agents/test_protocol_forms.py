import html
import re

import pytest

from tests.agents.test_forms import Fields
from tests.harness.people import words
from tests.harness.shaped_agents import CHAT, JOBS, SESSIONS
from tillproof.agents.pasted_curl import read_curl

URL = "https://agent.example.com/chat"
CURL = f"""curl -sS -XPOST '{URL}' \\
  -H 'Authorization: Bearer made-up-1234' -H 'Content-Type: application/json' \\
  --data-raw '{{"query": "Hi there", "sessionId": "1", "meta": {{"user_id": "2", "top": 3}}}}'"""


def fields(page, action):
    """What a browser would send, with its text areas."""
    form = page.text.partition(f'action="{action}"')[2].partition("</form>")[0]
    parser = Fields(page)
    parser.values.clear()
    parser.feed(form)
    areas = re.findall(
        r'<textarea id="[^"]+" name="([^"]+)"[^>]*>(.*?)</textarea>', form, re.DOTALL
    )
    return parser.values | {name: html.unescape(it).replace("\n", "\r\n") for name, it in areas}


def edit(owner, path, changes):
    return owner.submit(f"{path}/edit", fields(owner.get(f"{path}/edit"), f"{path}/edit") | changes)


@pytest.fixture
def owner(org, person):
    return person(org)


def test_editing_keeps_all_that_was_not_touched(org, owner):
    odd = {"poll": {"url": "/{{request_id}}", "done": ["a, b"], "failed": []}, "stream": None}
    for settings in [
        {"protocol": "json", "options": SESSIONS | odd, "hooks": {"set_up": "/set-up"}},
        {"protocol": "json", "options": JOBS | {"headers": {"X-Session": "{{session_id}}"}}},
        {"protocol": "json", "options": SESSIONS | {"stream": {"end": None}}, "fixed_keys": True},
        {"protocol": "openai", "options": CHAT | {"system": "\nOne\ntwo "}, "relay_only": True},
        {"protocol": "a2a", "options": {"version": "0.3", "metadata": {"é": [1]}}},
    ]:
        path = f"/agents/{org.add_agent(URL, **settings)}"
        before = org.api.get(path).json()
        assert "Saved." in words(edit(owner, path, {"concurrency": "3"}))
        assert org.api.get(path).json() == before | {"concurrency": 3}


def test_a_curl_example_becomes_an_agent_with_each_mistake_shown_in_place(org, owner):
    typed = fields(owner.submit("/agents/new/from-curl", {"curl": CURL}), "/agents/new")
    assert org.api.get("/agents").json()["data"] == []
    wrong = {"json.body": '{"q": {{message}}}', "json.delivery": "poll", "json.poll.url": "x"}
    refused = owner.submit("/agents/new", typed | wrong)
    for name in ("name", "json.body", "json.reply_path", "json.poll.url"):
        assert re.search(rf'name="{name}"[^>]*aria-invalid', refused.text), name
    assert "Put each placeholder in quotes" in words(refused)
    assert wrong.items() <= fields(refused, "/agents/new").items()
    assert "made-up-1234" not in refused.text

    right = {"name": "Ada", "json.reply_path": "answer", "json.delivery": "stream"}
    saved = org.api.get(owner.submit("/agents/new", typed | right).url.path).json()
    meta = {"user_id": "{{customer.id}}", "top": 3}
    body = {"query": "{{message}}", "sessionId": "{{conversation_id}}", "meta": meta}
    assert saved["options"] == {"body": body, "reply_path": "answer", "stream": {}}
    assert (saved["url"], saved["header_names"]) == (URL, ["Authorization"])


def test_a_relayed_agent_shows_its_command_in_place_of_the_buttons(org, owner):
    path = f"/agents/{org.add_agent(URL, name='Ada; ls', protocol='json', options=SESSIONS)}"
    page = edit(owner, path, {"relay_only": "on", "protocol": "a2a"})
    assert f"tillproof run --agent 'Ada; ls' --relay {URL}" in words(page)
    assert "Test connection" not in words(page)
    assert org.api.get(path).json()["options"] == {}


@pytest.mark.parametrize(
    ("command", "protocol"),
    [
        (f"""curl {URL}/completions --json '{{"model": "m", "messages": []}}'""", "openai"),
        (f"""$ curl --url={URL} -u a:b -d'{{"jsonrpc": "2.0"}}'""", "a2a"),
    ],
)
def test_a_curl_example_shows_its_protocol(command, protocol):
    assert read_curl(command).protocol == protocol


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("", "starting with curl"),
        ("curl 'x", "never closed"),
        ("curl -d {}", "no URL"),
        (f"curl {URL} -d @body.json", "its JSON in it"),
        (f"curl {URL} -d {'[' * 5000}", "too deeply"),
    ],
    ids=range(5),
)
def test_a_command_that_cannot_be_read_says_why(command, said):
    with pytest.raises(ValueError, match=said):
        read_curl(command)


@pytest.mark.parametrize("junk", ["\0", "{" * 10_000, "9" * 10_000, "NaN"], ids=range(4))
def test_junk_in_a_protocols_fields_is_refused_plainly(owner, junk):
    blank = fields(owner.get("/agents/new"), "/agents/new") | {"name": "Ada", "url": URL}
    for protocol in ("json", "openai", "a2a"):
        typed = {name: junk for name in blank if name.startswith(f"{protocol}.")}
        chosen = {"protocol": protocol, "json.delivery": "poll", "json.opens": "on"}
        assert owner.submit("/agents/new", blank | typed | chosen).status_code == 422
    assert (
        owner.submit("/agents/new/from-curl", {"curl": f"curl {URL} -d {junk}"}).status_code == 422
    )
