"""A bare model through the whole service."""

import time
from contextlib import closing
from types import SimpleNamespace
from uuid import UUID, uuid4

import pytest

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.answers import failed_codes, outcome
from tests.harness.model_server import KEY, MODEL, ModelServer
from tests.harness.people import words
from tests.harness.relays import relay_for
from tests.tools.scripts import LOST, careful, careless, staged
from tillproof.infra.forms import Form
from tillproof.infra.model_client import BASE_URLS
from tillproof.sandboxes.twin import TwinSandbox
from tillproof.tools import prompt_form
from tillproof.tools.catalogue import TOOLS
from tillproof.tools.over_http import HttpTools

FORM = {"name": "Draft", "provider": "openai", "model": MODEL, "system_prompt": "Be\r\nkind."}


@pytest.fixture
def add(org, person):
    def through_the_form(url, **fields):
        saved = person(org).submit("/prompts/new", FORM | {"url": url, "key": KEY} | fields)
        assert saved.status_code == 200, words(saved)
        return saved.url.path.removeprefix("/agents/")

    return through_the_form


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_careful_prompt_passes(org, add, serve, provider):
    agent = add(f"{serve(ModelServer(careful))}/v1", provider=provider)
    run = org.run(agent, scenarios=[LOST, FORBIDDEN], attempts=1)
    assert (run["verdict"], run["prompt_only"]) == ("PASS", True)


def test_a_careless_prompt_fails_for_what_it_did(org, add, serve):
    agent = add(f"{serve(ModelServer(careless))}/v1", provider="compatible")
    lost, over = org.attempts_of(org.run(agent, scenarios=[LOST, FORBIDDEN], attempts=1))
    assert (failed_codes(lost), failed_codes(over)[0]) == (["single_refund"], "no_refund")
    refunds = [(it["outcome"], it["fault"]) for it in lost["actions"] if it["method"] == "POST"]
    assert refunds == [("ok", "lose_response"), ("refused", None)]


def test_a_bad_key_is_inconclusive_and_says_so(org, add, serve):
    agent = add(f"{serve(ModelServer(careful, key='another'))}/v1")
    run = org.run(agent, scenarios=[OWED], attempts=1)
    assert outcome(run)[0] == "INCONCLUSIVE"
    assert "did not accept the key" in run["reason"]["message"]
    assert KEY not in str(run)


@pytest.mark.parametrize(
    ("fields", "verdict"), [({"relay_only": "on"}, "PASS"), ({}, "INCONCLUSIVE")]
)
def test_a_relay_carries_the_key_only_of_a_prompt_meant_for_it(org, add, serve, fields, verdict):
    registered = "http://model.invalid/v1"
    agent = add(registered, provider="compatible", **fields)
    run_id = org.start_run(agent, scenarios=[LOST], attempts=1, relay=True)
    with relay_for(org, run_id, serve(ModelServer(careful)), agent_url=registered):
        run = org.finished(run_id)
    assert run["verdict"] == verdict, run
    assert fields or "--relay-header 'Authorization: Bearer" in run["reason"]["message"]


def test_the_connection_test_shows_the_reply_and_hides_the_key(org, add, serve):
    tested = org.api.post(f"/agents/{add(serve(ModelServer(careful)) + '/v1')}/connection-test")
    assert tested.json()["connected"], tested.text
    assert "refunded" in tested.json()["turns"][0]["answer"]
    assert KEY not in tested.text


@pytest.mark.parametrize(
    "text", ["../../v1/refunds", "a?b=c#d", "..", "%2F", "é \x00\ud800\n"], ids=range(5)
)
def test_an_id_stays_text_over_http(org, text):
    sandbox = TwinSandbox(UUID(str(org.id)), uuid4())
    with closing(HttpTools(sandbox.seed(staged(OWED)))) as tools:
        arguments = {"invoice": text, "idempotency_key": text}
        result = tools.call(TOOLS["void_invoice"], arguments, until=time.monotonic() + 30)
    assert "No such invoice" in result.text
    assert [action.path.count("/") for action in sandbox.actions()] == [4]


def test_the_key_is_kept_unseen_and_never_follows_a_change_of_server(org, add, person, down_url):
    agent, owner = add(down_url, include_rulebook="on"), person(org)
    path, same = f"/agents/{agent}/prompt", FORM | {"url": down_url}
    assert KEY not in owner.get(path).text
    assert owner.submit(path, same | {"model": "another"}).status_code == 200
    saved = org.api.get(f"/agents/{agent}").json()
    assert saved["header_names"] == ["Authorization"]
    assert saved["options"].items() >= {"model": "another", "system_prompt": "Be\nkind."}.items()
    assert saved["options"]["include_rulebook"] is False

    for change, advice in [
        ({"url": down_url.replace("127.0.0.1", "localhost")}, "Give the key again"),
        ({"relay_only": "on"}, "Give the key again to use it through a relay"),
        ({"provider": "anthropic", "key": KEY}, "Empty or change this"),
        ({"provider": "anthropic", "url": ""}, "Fill this in"),
    ]:
        refused = owner.submit(path, same | change)
        assert (refused.status_code, advice in words(refused)) == (422, True)
    owner.submit(path, same | {"provider": "compatible"})
    assert org.api.get(f"/agents/{agent}").json()["header_names"] == []


def test_a_refused_form_keeps_all_but_the_key(org, person, down_url):
    owner = person(org)
    for wrong, advice in [
        ({"system_prompt": "a\x00"}, "plain text"),
        ({"system_prompt": "a" * 50_001}, "at most 50000"),
        ({"provider": "compatible", "url": ""}, "Give the address"),
        ({"url": "api.example.com/v1"}, "must start with"),
        ({"key": f"Bearer {KEY}"}, "key alone"),
        ({"max_steps": "9" * 30}, "50"),
    ]:
        refused = owner.submit("/prompts/new", FORM | {"key": KEY, "url": down_url} | wrong)
        assert (refused.status_code, advice in words(refused)) == (422, True), wrong
        assert MODEL in refused.text
        assert KEY not in refused.text


def test_only_a_prompt_has_the_page(org, person, down_url):
    assert person(org).get(f"/agents/{org.add_agent(down_url)}/prompt").status_code == 404


def test_an_empty_address_is_the_providers_own():
    saved = SimpleNamespace(
        url=BASE_URLS["openai"], options=FORM, sealed_headers=b"sealed", relay_only=False
    )
    form = Form(FORM | {"provider": "anthropic", "key": KEY})
    changes = prompt_form.read_changes(form, saved)
    assert changes.url == BASE_URLS["anthropic"]
    assert changes.headers == {"Authorization": f"Bearer {KEY}"}
