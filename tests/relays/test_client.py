"""The relay's client alone, against a made-up server where it needs one."""

import asyncio
import socket
import ssl
import subprocess
import sys
import time
from uuid import uuid4

import pytest
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from tests.harness.service import eventually
from tillproof.cli.relay import RelayError, check_relay_url, relaying, server
from tillproof.cli.relay.responses import failure_from
from tillproof.cli.relay.routes import NotAllowed, Routes
from tillproof.relays.failures import explain
from tillproof.relays.schemas import CallFailure

AGENT = "https://agent.invalid/chat?v=1"
MINE = {"X-Local": "mine"}


def routes(relay_url):
    return Routes(agent_url=AGENT, relay_url=relay_url, headers=MINE, also=["http://hooks.invalid"])


@pytest.mark.parametrize(
    ("relay_url", "asked", "called", "headers"),
    [
        ("http://localhost:9/local", AGENT, "http://localhost:9/local", MINE),
        ("http://localhost:9/", AGENT, "http://localhost:9/", MINE),
        ("http://localhost:9", AGENT, "http://localhost:9/chat?v=1", MINE),
        ("http://localhost:9/a", "https://AGENT.invalid:443/b?c", "http://localhost:9/b?c", MINE),
        ("http://localhost:9/a", "https://agent.invalid//b/%2F", "http://localhost:9//b/%2F", MINE),
        ("http://localhost:9/a", "http://localhost:9/task/1", "http://localhost:9/task/1", MINE),
        ("http://localhost:9/a", "http://hooks.invalid:80/up", "http://hooks.invalid/up", {}),
    ],
)
def test_where_a_call_goes(relay_url, asked, called, headers):
    route = routes(relay_url).find(asked)
    assert (str(route.url), route.headers) == (called, headers)


@pytest.mark.parametrize(
    "asked",
    [
        "http://agent.invalid/chat",
        "https://agent.invalid:8443/chat",
        "https://agent.invalid.other.invalid/",
        "http://localhost:10/",
        "https://hooks.invalid/",
    ],
)
def test_no_other_origin_has_a_route(asked):
    with pytest.raises(NotAllowed):
        routes("http://localhost:9").find(asked)


@pytest.mark.parametrize(
    "url",
    ["", "localhost:8080", "ftp://a", "http://", "http://a b", "http://a:0", "http://me:secret@a"],
)
def test_a_url_that_cannot_be_called_is_refused(url):
    with pytest.raises(ValueError, match="The URL") as refused:
        check_relay_url(url)
    assert "secret" not in str(refused.value)


def untrusted():
    error = ssl.SSLCertVerificationError()
    error.verify_message = "self-signed certificate"
    return error


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (socket.gaierror(), "Could not find agent.invalid in DNS"),
        (untrusted(), "is not trusted: self-signed certificate."),
        (TimeoutError(), "Could not connect to agent.invalid:8443 within 5 s"),
    ],
    ids=["dns", "certificate", "connect"],
)
def test_the_server_has_words_for_a_failure_to_connect(error, advice):
    failed = failure_from(error, sent=False)
    detail = {"detail": failed.detail} if failed.detail else {}
    failure = CallFailure(kind=failed.kind, peer="agent.invalid:8443", sent=False, **detail)
    assert advice in str(explain(failure, type("Call", (), {"timeout_seconds": 5})))


def test_it_imports_nothing_of_the_servers():
    script = "import sys, tillproof.cli.relay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {it for it in loaded if it.startswith("tillproof.") and "cli.relay" not in it}
    assert ours == {"tillproof.cli"}
    assert not {"pydantic", "sqlalchemy", "starlette"} & set(loaded)


class FlakyServer:
    """Has one call for its relay, and fails the first requests to each route."""

    def __init__(self, agent_url):
        self.seen = {"polls": [], "answers": [], "leave": []}
        self.calls = [
            {
                "id": "one",
                "conversation": "one",
                "method": "GET",
                "url": agent_url,
                "headers": {},
                "body": None,
                "timeout_seconds": 30,
                "max_bytes": 100,
            }
        ]

    async def __call__(self, scope, receive, send):
        route = scope["path"].rpartition("/")[2]
        self.seen[route].append(await Request(scope, receive).json())
        await (await self.answer(route, len(self.seen[route])))(scope, receive, send)

    async def answer(self, route, count):
        if count == 1:
            return Response(status_code=502 if route == "polls" else 429)
        if route != "polls":
            return Response(status_code=204)
        if count == 2:
            return HTMLResponse("<p>Back soon")
        while not (self.calls or self.seen["leave"]):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        calls, self.calls = self.calls, []
        return JSONResponse({"calls": calls, "awaited": ["one"], "finished": False})


@pytest.fixture
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def relay_to(server_url, relay_url):
    ids = {"api_key": "tp_made_up", "run_id": str(uuid4())}
    return relaying(server_url=server_url, agent_url=AGENT, relay_url=relay_url, **ids)


@pytest.mark.usefixtures("no_proxy")
def test_only_the_server_is_called_by_proxy_and_through_outages(serve, down_url, monkeypatch):
    agent_url, flaky = serve(Response("hello")), FlakyServer(AGENT)
    monkeypatch.setenv("HTTP_PROXY", serve(flaky))
    with relay_to(down_url, agent_url) as relay:
        eventually(lambda: len(flaky.seen["answers"]) > 1 and len(flaky.seen["polls"]) > 3)
        relay.check()
        leaving_at = time.monotonic()
    assert time.monotonic() - leaving_at < 2
    polls = [(it["number"], it["received"]) for it in flaky.seen["polls"]]
    assert polls == [(1, 0), (2, 0), (3, 0), (4, 3)]
    refused, repeated, *_ = flaky.seen["answers"]
    assert refused == repeated
    assert repeated["pieces"][0]["status"] == 200


@pytest.mark.usefixtures("no_proxy")
def test_it_gives_up_on_a_server_that_stays_away(down_url, monkeypatch):
    monkeypatch.setattr(server, "OUTAGE_SECONDS", 0)
    with (
        relay_to(down_url, down_url) as relay,
        pytest.raises(RelayError, match="could not reach Tillproof"),
    ):
        eventually(relay.check)
