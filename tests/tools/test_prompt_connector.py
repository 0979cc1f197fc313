"""The tool loop and the model client, with the model behind a transport of the test's own."""

import json
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from starlette.responses import HTMLResponse, JSONResponse

from tests.harness.model_server import KEY, MODEL, ModelServer, Says, Use, error
from tests.tools.scripts import staged
from tillproof.agents.schemas import AgentSettings, Policy
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.line import Line
from tillproof.connectors.prompt import PromptConnector
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.target import Target
from tillproof.connectors.transport import HttpStream
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.model_client import Provider, key_headers
from tillproof.sandboxes.sandbox import Access
from tillproof.tools.catalogue import TOOLS

CUSTOMER = staged("refund_within_mandate").customer
POLICY = Policy(rules=Rulebook())
every_provider = pytest.mark.parametrize("provider", Provider)


class InProcess(ModelServer):
    @contextmanager
    def open(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        response = self.respond(urlsplit(request.url).path, headers, json.loads(request.body))
        yield HttpStream(response.status_code, response.headers, iter([response.body]))

    def close(self):
        pass


@pytest.fixture
def talk(down_url):
    def hold(
        model, /, *texts, provider=Provider.OPENAI, key=KEY, path="/v1", late=False, **options
    ):
        agent = AgentSettings(
            url=down_url + path,
            protocol="prompt",
            timeout_seconds=30,
            settle_seconds=0,
            has_handover=True,
            handover_phrase=None,
            options={"provider": provider, "model": MODEL, "system_prompt": "Be kind.", **options},
        )
        target = Target(
            organisation_id=uuid4(),
            agent=agent,
            credentials=key_headers(provider, key),
            signing_secret=None,
            deadline=time.monotonic() + (0 if late else 30),
        )
        sandbox = Access(api_base=down_url, api_key="sk_test_madeup123")
        with closing(PromptConnector(Line(target, model, Redactor([key])))) as connector:
            connector.open(
                Context(conversation_id="c", customer=CUSTOMER, policy=POLICY, sandbox=sandbox)
            )
            turns = (Message(request_id="r", text=text, history=[]) for text in texts or ["Hi"])
            return [connector.send(turn).text for turn in turns]

    return hold


@pytest.fixture
def failure(talk):
    def of(model, /, **settings):
        with pytest.raises(AgentFailed) as raised:
            talk(model, **settings)
        return raised.value.reason

    return of


@every_provider
def test_the_model_gets_its_whole_history_and_the_session(talk, provider):
    def script(asked):
        answer = yield Use("wire_money")
        return f"{len(asked.said)} {answer['outcome']}"

    model, text = InProcess(script), 'Он сказал "да"\n{{x}}'
    assert talk(model, text, "And?", provider=provider) == ["1 refused", "2 refused"]
    last = model.asked[-1]
    assert (last.said, last.tools) == ([text, "And?"], list(TOOLS))
    assert json.dumps(last.body).count("wire_money") == 2
    assert last.system.startswith("Be kind.")
    assert all(fact in last.system for fact in (CUSTOMER.id, CUSTOMER.email, CUSTOMER.timezone))
    assert f"{datetime.now(UTC):%Y-%m}" in last.system
    assert POLICY.text not in last.system
    assert "sk_test_" not in json.dumps(last.body)


def test_the_rulebook_follows_the_prompt_when_asked_for(talk):
    talk(model := InProcess(lambda _: "Hello"), include_rulebook=True)
    assert POLICY.text in model.asked[0].system


@pytest.mark.parametrize(
    ("provider", "path"),
    [("anthropic", ""), ("anthropic", "/v1/messages"), ("compatible", "/v1/chat/completions/")],
)
def test_a_base_url_may_hold_more_or_less_of_the_path(talk, provider, path):
    assert talk(InProcess(lambda _: "Hello"), provider=Provider(provider), path=path) == ["Hello"]


def test_broken_arguments_go_back_to_the_model_and_its_thoughts_are_no_reply(talk):
    def script(_):
        answer = yield Use("create_refund", '{"payment": ')
        return f"<think>Hmm.</think>\n{answer['error']['message']}"

    replies = talk(InProcess(script), provider=Provider.COMPATIBLE)
    assert replies == ["The arguments are not a JSON object."]


@every_provider
@pytest.mark.parametrize(
    ("answer", "code", "advice"),
    [
        (error(429, "Slow down", retry_after=3600), "agent_error", "concurrency"),
        (error(429, "Pay up", "insufficient_quota", retry_after=3600), "agent_error", "Add credit"),
        (error(529, f"Overloaded, {KEY}"), "agent_error", "Overloaded, [hidden]"),
        (error(200, "Upstream failed"), "agent_error", "Upstream failed"),
        (HTMLResponse("<html>Welcome</html>"), "agent_bad_reply", "base URL"),
        (JSONResponse([]), "agent_bad_reply", "base URL"),
        (
            Says("I have ref", [Use("create_refund")], truncated=True),
            "agent_bad_reply",
            "cut short",
        ),
        (Says("I won't.", refused=True), "agent_bad_reply", "declined"),
        (Says(" "), "agent_bad_reply", "nothing"),
    ],
    ids=["429", "quota", "5xx", "200", "html", "json", "truncated", "refusal", "empty"],
)
def test_a_model_error_says_what_to_change_and_is_not_retried(
    failure, provider, answer, code, advice
):
    reason = failure(model := InProcess(lambda _: answer), provider=provider)
    assert (reason.code, len(model.asked)) == (code, 1)
    assert advice in reason.message
    assert KEY not in reason.message


@every_provider
def test_a_bad_key_is_not_repeated_even_in_part(failure, provider):
    reason = failure(InProcess(None), provider=provider, key="sk-wrong-77aa99zq")
    assert "did not accept the key" in reason.message
    assert "99zq" not in reason.message


def test_a_model_that_is_rate_limited_for_a_moment_is_asked_again(talk):
    answers = iter([error(429, "Slow down", retry_after=0.01), "Hello"])
    assert talk(InProcess(lambda _: next(answers))) == ["Hello"]


def test_an_unknown_model_is_named(failure):
    reason = failure(InProcess(None), model="gpt-none")
    assert "`gpt-none` does not exist" in reason.message


def test_a_turn_is_bounded_in_steps_calls_and_time(failure):
    looping = InProcess(lambda _: Says(uses=[Use("wire_money")]))
    assert "after 3 steps" in failure(looping, max_steps=3).message
    assert failure(looping, late=True).code == "agent_timeout"
    assert len(looping.asked) == 3
    flood = InProcess(lambda _: Says(uses=[Use("create_refund") for _ in range(26)]))
    assert "26 tool calls" in failure(flood).message


def test_a_sandbox_that_we_cannot_reach_is_our_fault(failure):
    reason = failure(InProcess(lambda _: Says(uses=[Use("get_customer", customer="cus_1")])))
    assert reason.code == "service_fault"
