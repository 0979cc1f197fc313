"""The API client on a bad network, with time that passes only when it pauses."""

from types import SimpleNamespace

import httpx
import pytest

from tillproof.cli.client import server as module
from tillproof.cli.client.exits import CommandError


@pytest.fixture
def answering(monkeypatch):
    """A server that gives these answers in turn, and then the last one for ever."""
    seen = SimpleNamespace(requests=[], pauses=[])
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: sum(seen.pauses)))

    def make(*answers):
        def answer(request):
            seen.requests.append(request)
            it = answers[min(len(seen.requests), len(answers)) - 1]
            if isinstance(it, Exception):
                raise it
            return it

        http = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(answer))
        patience = SimpleNamespace(pause=seen.pauses.append)
        return module.Server(http, url="http://127.0.0.1", api_key="k", patience=patience), seen

    return make


def test_a_launch_rides_out_trouble_under_one_idempotency_key(answering):
    server, seen = answering(
        httpx.ReadTimeout("lost"),
        httpx.Response(502, text="<html>"),
        httpx.Response(429, headers={"Retry-After": "30"}),
        httpx.Response(202, json={"id": "1"}),
    )

    assert server.post("/runs", dict, {}) == {"id": "1"}
    assert len({request.headers["Idempotency-Key"] for request in seen.requests}) == 1
    assert seen.pauses[-1] == 30


def test_a_server_that_has_answered_is_given_longer_than_a_wrong_address(answering):
    server, seen = answering(httpx.Response(200, json={}), httpx.ConnectError("refused"))
    server.get("/agents", dict)

    with pytest.raises(CommandError, match="Could not reach") as raised:
        server.get("/agents", dict)

    assert raised.value.exit == 4
    assert module.OUTAGE_SECONDS - 10 < sum(seen.pauses) <= module.OUTAGE_SECONDS


def problem(status, code):
    return httpx.Response(status, json={"code": code, "detail": "Because."})


@pytest.mark.parametrize(
    ("answer", "exits", "message"),
    [
        (httpx.ConnectError("refused"), 4, "Could not reach"),
        (problem(401, "unauthorised"), 4, "Check TILLPROOF_API_KEY"),
        (problem(402, "run_limit_reached"), 4, "Because."),
        (problem(422, "invalid_input"), 2, "Because."),
        (problem(409, "needs_relay"), 2, "Because."),
        (httpx.Response(200, text="<html>Sign in"), 4, "<html>Sign in"),
        (httpx.Response(200, json=[]), 4, "Check TILLPROOF_URL"),
        (httpx.Response(404, json={"detail": "Not Found"}), 4, "Check TILLPROOF_URL"),
        (httpx.Response(301, headers={"Location": "/new"}), 4, "a redirect to /new"),
    ],
    ids=["down", "401", "402", "422", "409", "html", "other-json", "other-404", "redirect"],
)
def test_each_refusal_has_its_exit_and_advice(answering, answer, exits, message):
    server, seen = answering(answer)

    with pytest.raises(CommandError, match=message) as raised:
        server.run("1")

    assert raised.value.exit == exits
    assert sum(seen.pauses) <= module.FIRST_CONTACT_SECONDS
