"""What must hold of the model client, whatever its libraries do by default."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from starlette.responses import JSONResponse

from tests.harness.model_server import KEY, MODEL, ModelServer, Says, Use, error
from tillproof.connectors.transport import HttpReply
from tillproof.infra.model_client import (
    ModelError,
    Problem,
    Provider,
    Question,
    ToolResult,
    ToolSpec,
    ask,
    key_headers,
)
from tillproof.tools.catalogue import TOOLS

BASE_URL = "http://models.invalid/v1"
every_provider = pytest.mark.parametrize("provider", Provider)


class Asker:
    def __init__(self, provider, script=lambda _: "Hello"):
        self.provider, self.server, self.sent = provider, ModelServer(script), []

    def __call__(self, *history, base_url=BASE_URL, model=MODEL, **more):
        question = Question(model=model, system="Be kind.", history=history or ["Hi"], **more)
        return ask(question, provider=self.provider, base_url=base_url, post=self.post)

    def post(self, url, headers, body):
        self.sent.append((url, headers, body := json.loads(body)))
        headers = {**headers, **key_headers(self.provider, KEY)}
        headers = {name.lower(): value for name, value in headers.items()}
        response = self.server.respond(urlsplit(url).path, headers, body | {"model": MODEL})
        return HttpReply(response.status_code, response.body)


def problem_of(asker, **settings):
    with pytest.raises(ModelError) as raised:
        asker(**settings)
    return raised.value.problem


@every_provider
def test_the_operators_environment_changes_nothing(provider, monkeypatch, down_url):
    (asker := Asker(provider))()
    for vendor in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"):
            monkeypatch.setenv(f"{vendor}_{name}", "operators-own")
        monkeypatch.setenv(f"{vendor}_BASE_URL", f"{down_url}/operators-own")
        names = ("X-Gateway", "Authorization", "Anthropic-Beta", "anthropic-version")
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "\n".join(f"{it}: own" for it in names))
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, down_url)
    asker()
    before, after = asker.sent
    assert before == after
    assert set(after[1]) <= {"Content-Type", "Accept", "anthropic-version"}


@every_provider
@pytest.mark.parametrize("status", [307, 400, 401, 408, 409, 429, 500])
def test_a_failure_is_never_retried(provider, status):
    problem_of(asker := Asker(provider, lambda _: error(status, "No", retry_after=0.01)))
    assert len(asker.sent) == 1


@every_provider
def test_what_the_transport_raises_is_passed_on(provider):
    def blocked(_):
        raise ConnectionError("blocked")

    with pytest.raises(ConnectionError, match="blocked"):
        (asker := Asker(provider, blocked))()
    assert len(asker.sent) == 1


@every_provider
def test_threads_wait_for_their_answers_together(provider):
    together = threading.Barrier(4)

    def echo(asked):
        together.wait(30)
        return asked.said[0]

    with ThreadPoolExecutor(4) as pool:
        assert [it.text for it in pool.map(Asker(provider, echo), "abcd")] == list("abcd")


_COLD_START = """
import sys
from concurrent.futures import ThreadPoolExecutor

calls = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
sys.addaudithook(lambda event, args: event in watched and calls.append(args))

from tillproof.infra.model_client import Provider, Question, ask

assert not {"pydantic_ai", "openai", "anthropic"} & set(sys.modules)


class Hello:
    status, body = 200, sys.argv[1].encode()


def say(text):
    question = Question(model="m", system="s", history=[text])
    return ask(question, provider=Provider.COMPATIBLE, base_url="", post=lambda *_: Hello).text


assert list(ThreadPoolExecutor(8).map(say, "abcdefgh")) == ["Hello"] * 8
assert not {"anthropic", "tiktoken"} & set(sys.modules)
assert not calls, calls
"""


def test_threads_that_start_cold_load_one_sdk_and_fetch_nothing():
    answer = json.dumps(_chat({"content": "Hello"}))
    assert subprocess.run([sys.executable, "-c", _COLD_START, answer], timeout=120).returncode == 0


@pytest.mark.parametrize(
    ("provider", "model"),
    [("openai", "gpt-5.4"), ("anthropic", "claude-opus-4-6"), ("compatible", "qwen3:8b")],
)
def test_tools_results_and_limits_reach_a_known_model_as_given(provider, model):
    asker = Asker(Provider(provider), lambda _: Says(uses=[Use("create_refund", payment="é")]))
    tools = [ToolSpec(name=it.name, description="", schema=it.schema) for it in TOOLS.values()]
    settings = {"model": model, "tools": tools, "max_output_tokens": 50_000}
    first = asker("Hi", **settings)
    (call,) = first.calls
    assert call.arguments == {"payment": "é"}
    result = ToolResult(call=call, text='{"outcome": "unknown"}', is_error=True)
    asker("Hi", first, [result], **settings)
    asked = asker.server.asked[-1]
    assert asked.results == [{"outcome": "unknown"}]
    assert 50_000 in (asked.body.get("max_tokens"), asked.body.get("max_output_tokens"))
    assert not asked.body.get("stream")
    for given, sent in zip(tools, asked.body["tools"], strict=True):
        schema = sent.get("input_schema") or sent.get("function", sent)["parameters"]
        assert schema.get("required") == given.schema.get("required")
        for name, argument in given.schema["properties"].items():
            assert schema["properties"][name].items() >= argument.items()
    reasoning = {
        "openai": '"encrypted_content": "made-up"',
        "anthropic": '"signature": "made-up"',
        "compatible": "",
    }
    assert reasoning[provider] in json.dumps(asked.body)


def test_a_base_url_keeps_its_query():
    (asker := Asker(Provider.COMPATIBLE))(base_url=f"{BASE_URL}?api-version=1")
    assert asker.sent[0][0] == f"{BASE_URL}/chat/completions?api-version=1"


def _chat(message, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", **message},
        "finish_reason": finish_reason,
    }
    return {"id": "1", "object": "chat.completion", "model": MODEL, "choices": [choice]}


def _responses(**more):
    content = [{"type": "output_text", "text": "I have ref", "annotations": []}]
    return {"output": [{"type": "message", "id": "m", "content": content}], **more}


@pytest.mark.parametrize(
    ("provider", "answer", "problem"),
    [
        *((it, {"reply": "Hello"}, Problem.UNREADABLE) for it in Provider),
        ("compatible", {"choices": []}, Problem.UNREADABLE),
        ("compatible", _chat({"content": "I have ref"}, "error"), Problem.PROVIDER_FAILED),
        ("openai", _responses(status="incomplete"), Problem.TRUNCATED),
        ("openai", _responses(status="in_progress"), Problem.TRUNCATED),
        ("openai", _responses(status="cancelled"), Problem.PROVIDER_FAILED),
    ],
)
def test_part_of_an_answer_is_no_answer(provider, answer, problem):
    assert problem_of(Asker(Provider(provider), lambda _: JSONResponse(answer))) is problem


@every_provider
def test_half_a_character_does_not_stop_a_conversation(provider):
    asker = Asker(provider)

    def post(*request):
        return HttpReply(200, Asker.post(asker, *request).body.replace(b"Hello", rb"Hello \ud83d"))

    asker.post = post
    assert asker("Hi \ud83d", asker(), "And?").text == "Hello ?"
