"""Each limit refuses at once and says why, and the manual states it."""

import asyncio
import json
import socket
from http.client import HTTPResponse
from pathlib import Path
from select import select
from unittest.mock import AsyncMock
from uuid import uuid4

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from tests.harness.answers import problem
from tests.harness.servers import serving
from tests.twin.sandbox import Sandbox, request
from tillproof.connectors.transport import MAX_REPLY_BYTES
from tillproof.core import parsing
from tillproof.core.twin import engine, forms
from tillproof.infra import rate_limits
from tillproof.infra.secrets import digest, new_key
from tillproof.infra.settings import Settings, settings
from tillproof.runs import connection_test
from tillproof.sandboxes import server as sandbox_server
from tillproof.sandboxes.sandbox import KEY_PREFIX, MAX_CALLS
from tillproof.sandboxes.store import Loaded
from tillproof.sandboxes.strangers import UNKNOWN_KEYS_A_MINUTE
from tillproof.web import connections, routing

POST = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\n"


async def echo(scope, receive, send):
    body = b"" if scope["path"] == "/early" else await Request(scope, receive).body()
    await PlainTextResponse(body)(scope, receive, send)


@pytest.fixture
def guarded(monkeypatch):
    """A connection to a server with our protocol, and less patience."""
    monkeypatch.setattr(connections, "ARRIVAL_SECONDS", 0.2)
    with serving(echo, http=connections.GuardedProtocol) as url, connected_to(url) as connection:
        yield connection


def connected_to(url):
    return socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=30)


def answer_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, response.read().decode()


@pytest.mark.parametrize("start", [POST[:20], POST + b"12345"], ids=["head", "body"])
def test_a_request_that_is_dripped_is_cut_off(guarded, start):
    guarded.sendall(start)
    status, body = answer_on(guarded)
    assert (status, json.loads(body)["code"], guarded.recv(1)) == (408, "request_timeout", b"")


def test_a_body_that_drips_on_after_its_answer_is_cut_off(guarded):
    guarded.sendall(POST.replace(b" / ", b" /early "))
    assert answer_on(guarded) == (200, "")
    guarded.sendall(b"1")
    assert guarded.recv(1) == b""


def test_a_kept_connection_is_neither_timed_nor_counted_between_requests(guarded):
    large = POST.replace(b"Host: a", b"Host: " + b"a" * 60_000) + b"0123456789"
    for _ in range(2):
        guarded.sendall(large)
        assert answer_on(guarded) == (200, "0123456789")
    assert select([guarded], [], [], 0.3)[0] == []


def test_headers_without_end_are_refused(service):
    with connected_to(service.url) as connection:
        connection.sendall(b"GET /v1/charges HTTP/1.1\r\nX: ".ljust(64_001, b"a"))
        status, body = answer_on(connection)
    assert (status, "at most 64,000 bytes" in body) == (431, True)


def test_a_body_that_is_said_to_be_too_long_is_not_waited_for(service):
    with connected_to(service.url) as connection:
        connection.sendall(POST.replace(b" / ", b" /api/v1/agents ").replace(b"10", b"1000001"))
        status, body = answer_on(connection)
    assert (status, "at most 1,000,000 bytes" in body) == (413, True)


@pytest.mark.parametrize("path", ["/api/v1/agents", "/sign-in", "/v1/refunds", "/mcp"])
def test_a_chunked_body_is_counted(service, org, path):
    kind = "x-www-form-urlencoded" if path == "/sign-in" else "json"
    headers = {"Content-Type": f"application/{kind}", "Accept": "application/json"}
    chunks = (b"a" * 50_000 for _ in range(21))
    assert org.api.post(service.url + path, content=chunks, headers=headers).status_code == 413


@pytest.mark.parametrize("depth", [300, 45_000])
@pytest.mark.parametrize("path", ["/api/v1/agents", "/api/v1/scenarios", "/mcp"])
def test_deep_json_is_refused(service, org, path, depth):
    body = f'{{"options": {{"a": {"[" * depth}{"]" * depth}}}}}'
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    response = org.api.post(service.url + path, content=body, headers=headers)
    assert response.status_code == (400 if path == "/mcp" else 422)


@pytest.mark.parametrize("depth", [20, 300])
def test_deep_options_are_called_deep(org, down_url, depth):
    options = json.loads(f'{{"body": {"[" * depth}{"]" * depth}}}')
    body = {"name": "Deep", "url": down_url, "protocol": "json", "options": options}
    (mistake,) = org.api.post("/agents", json=body).json()["errors"]

    assert mistake["field"] == "options"
    assert "nested too deeply" in mistake["message"]


def use_up(what, who, rate):
    with pytest.raises(rate_limits.RateLimited):
        [rate_limits.spend(what, str(who), rate) for _ in range(int(rate.split("/")[0]) + 1)]


def test_costly_requests_have_a_rate_of_their_own(org, outsider):
    agent_id = org.api.post("/agents/samples", json={"name": "careful"}).json()["id"]
    stress = {"json": {"agent_id": agent_id, "suite": "stress_check"}}
    for what, method, path, body in [
        ("reads of stress reports", "GET", f"/runs/{uuid4()}/report", {}),
        ("requests to generate cases", "POST", "/runs/estimate", stress),
        ("imports of scenarios", "POST", "/scenarios/import", {"json": {}}),
    ]:
        use_up(what, org.id, rate_limits.COSTLY_RATE)
        response = org.api.request(method, path, **body)
        problem(response, 429, "rate_limited")
        assert (what in response.text, "Retry-After" in response.headers) == (True, True)
        assert outsider.api.request(method, path, **body).status_code != 429


def test_pages_have_a_rate_for_each_person(org, person):
    owner, rate = person(org), f"{settings().api_requests_per_minute}/minute"
    (member,) = org.api.get("/members").json()["data"]
    use_up("requests for pages", member["id"], rate)
    refused = owner.get("/agents")
    assert (refused.status_code, "Too many requests for pages" in refused.text) == (429, True)
    assert person(org, "viewer").get("/agents").status_code == 200


def test_a_flood_of_unknown_keys_is_refused_and_a_working_key_from_that_address_is_not():
    good, bad = (new_key(KEY_PREFIX, uuid4()) for _ in range(2))
    loaded = Loaded(uuid4(), uuid4(), 1, Sandbox().state, False, 0, None)
    store = AsyncMock(**{"on_fixed_key.return_value": None})
    store.load.side_effect = lambda _, key_hash: loaded if key_hash == digest(good) else None
    server = sandbox_server.SandboxServer(store, None)

    async def statuses():
        async def call(key, host="127.0.0.1"):
            sent = request("GET /v1/customers")
            return (await server.execute(key, sent, client=(host, 1))).status

        first = {await call("sk_test_unknown") for _ in range(UNKNOWN_KEYS_A_MINUTE)}
        return first, await call(bad), await call(good), await call(bad, "::1")

    assert asyncio.run(statuses()) == ({401}, 429, 200, 401)


def test_the_manual_states_the_limits():
    table = (Path(__file__).parents[2] / "docs/api.md").read_text().partition("\n## Limits")[2]
    rows = {row.split("|")[1].strip(): row for row in table.splitlines() if row.startswith("| ")}
    for name, numbers in {
        "Address and headers": [connections.MAX_HEAD_BYTES],
        "Time for a request to arrive": [connections.ARRIVAL_SECONDS, connections.BYTES_A_SECOND],
        "Request body": [routing.MAX_BODY_BYTES, routing.MAX_UPLOAD_BYTES],
        "Nesting": [parsing.MAX_DEPTH],
        "Requests": [Settings.model_fields["api_requests_per_minute"].default],
        "Costly requests": [int(rate_limits.COSTLY_RATE.split("/")[0])],
        "Connection tests": [int(connection_test.RATE.split("/")[0])],
        "An agent's reply": [MAX_REPLY_BYTES],
        "Sandbox or MCP body": [sandbox_server.MAX_BODY_BYTES],
        "Sandbox form": [forms.MAX_DEPTH, forms.MAX_PAIRS],
        "Calls to one sandbox": [MAX_CALLS],
        "Size of one sandbox": [engine.MAX_STATE_BYTES, engine.MAX_READ_BYTES],
        "Unknown sandbox keys": [UNKNOWN_KEYS_A_MINUTE],
    }.items():
        assert all(f" {number:,} " in rows[name] for number in numbers), name
