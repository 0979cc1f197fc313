"""Single calls through a real relay, beside the same calls made directly."""

import gzip
import os
import queue
import socketserver
import threading
from contextlib import closing, suppress
from http.client import parse_headers
from types import SimpleNamespace
from uuid import UUID

import pytest

from tests.harness.agents import OWED
from tests.harness.relays import NOWHERE, relay_for
from tests.harness.service import PATIENCE_SECONDS, at_once
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.relay import RelayTransport
from tillproof.connectors.transport import HttpRequest

REGISTERED = NOWHERE.removesuffix("/chat")
SECRET = "made-up-local-token"
LONG = os.urandom(1_000_000)


def response(body, *headers, status=200):
    head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(head).encode() + body


ANSWERS = {
    "/long": response(LONG),
    "/zipped": response(gzip.compress(b"hello"), "Content-Encoding: gzip"),
    "/moved": response(b"", "Location: /long", status=307),
    "/sign-in": response(b"", "Set-Cookie: session=one"),
    "/too-long": response(LONG + b"!"),
    "/bomb": response(gzip.compress(b"0" * 5_000_000), "Content-Encoding: gzip"),
    "/damaged": response(gzip.compress(b"hello")[:-9], "Content-Encoding: gzip"),
    "/brotli": response(b"?", "Content-Encoding: br"),
    "/cut": response(b"hello")[:-1],
    "/cut-chunks": b"HTTP/1.1 200 X\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n",
    "/not-http": b"hello\r\n\r\n",
    "/nothing": b"",
}


class Agent(socketserver.StreamRequestHandler):
    def handle(self):
        if self.rfile.peek(1)[:1] == b"\x16":
            return self.wfile.write(b"This is not TLS.\r\n")
        path, headers = self.rfile.readline().split()[1].decode(), parse_headers(self.rfile)
        body = self.rfile.read(int(headers.get("Content-Length", 0)))
        with suppress(OSError):
            return self.answer(path, headers, body)

    def answer(self, path, headers, body):
        if path in ANSWERS:
            self.wfile.write(ANSWERS[path])
        elif path == "/echo":
            self.wfile.write(response(body + headers.get("Cookie", "").encode()))
        elif path == "/denied":
            self.wfile.write(response(f"Bad {headers['Authorization']}".encode(), status=401))
        elif path == "/stream":
            self.wfile.write(b"HTTP/1.1 200 X\r\nContent-Type: text/event-stream\r\n\r\n")
            while piece := self.server.pieces.get(timeout=PATIENCE_SECONDS):
                self.wfile.write(piece)
            self.rfile.read()
            self.server.hung_up.set()
        else:
            if path == "/stalls":
                self.wfile.write(b"HTTP/1.1 200 X\r\n\r\nhalf")
            self.rfile.read()


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 256


@pytest.fixture(scope="module")
def agent():
    with Server(("127.0.0.1", 0), Agent) as server:
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        server.tls_url = server.url.replace("http", "https")
        server.pieces, server.hung_up = queue.SimpleQueue(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def relayed(new_org, agent, down_url):
    """Makes transports for a run that stays open, since the agent never answers its probe."""
    org = new_org()
    agent_id = org.add_agent(NOWHERE, timeout_seconds=600)
    run_id = org.start_run(agent_id, scenarios=[OWED], attempts=1, relay=True)
    target = SimpleNamespace(organisation_id=org.id, relayed_run_id=UUID(run_id))
    options = {"headers": {"Authorization": f"Bearer {SECRET}"}, "also": [down_url, agent.tls_url]}
    with relay_for(org, run_id, agent.url, **options) as relay:
        yield lambda: RelayTransport(target)
        relay.check()


def request(url, body=b"", *, headers=None, seconds=30):
    return HttpRequest(
        method="POST", url=url, headers=headers or {}, body=body, timeout_seconds=seconds
    )


def fetch(transport, url, body=b"", **options):
    with transport.open(request(url, body, **options)) as stream:
        return stream.read()


def failure(transport, url, **options):
    with closing(transport), pytest.raises(AgentFailed) as failed:
        fetch(transport, url, **options)
    network = failed.value.network
    return failed.value.reason, network.failure, network.may_have_arrived


def test_the_longest_body_gets_through_the_servers_cap_on_requests(relayed):
    assert fetch(relayed(), f"{REGISTERED}/long").body == LONG
    assert fetch(relayed(), f"{REGISTERED}/zipped").body == b"hello"


def test_a_redirect_is_handed_back(relayed):
    reply = fetch(relayed(), f"{REGISTERED}/moved")
    assert (reply.status, reply.headers["LOCATION"]) == (307, "/long")


def test_a_hundred_calls_at_once_each_get_their_own_answer(relayed):
    bodies = [f"call {number}".encode() for number in range(100)]
    assert at_once(100, lambda n: fetch(relayed(), f"{REGISTERED}/echo", bodies[n]).body) == bodies


def test_cookies_stay_with_their_conversation(relayed):
    signed_in = relayed()
    assert "Set-Cookie" not in fetch(signed_in, f"{REGISTERED}/sign-in").headers
    echoed = fetch(signed_in, f"{REGISTERED}/echo", headers={"Cookie": "set=up"})
    assert echoed.body == b"set=up; session=one"
    assert fetch(relayed(), f"{REGISTERED}/echo").body == b""


def test_a_stream_arrives_in_pieces_and_is_hung_up_on_once_nobody_reads_it(relayed, agent):
    with relayed().open(request(f"{REGISTERED}/stream")) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        for piece in (b"data: one\n\n", b"data: two\n\n"):
            agent.pieces.put(piece)
            assert next(stream.chunks) == piece
    agent.pieces.put(None)
    fetch(relayed(), f"{REGISTERED}/echo")
    assert agent.hung_up.wait(10)


def test_an_error_page_does_not_carry_the_relays_own_headers_to_the_server(relayed):
    assert fetch(relayed(), f"{REGISTERED}/denied").body == b"Bad Bearer [hidden]"


@pytest.mark.parametrize("path", list(ANSWERS)[4:])
def test_a_broken_response_fails_as_it_would_directly(relayed, agent, path):
    assert failure(relayed(), REGISTERED + path) == failure(DirectTransport(), agent.url + path)


@pytest.mark.parametrize("path", ["/silent", "/stalls"])
def test_a_slow_agent_times_out_as_it_would_directly(relayed, agent, path):
    ways = [(relayed(), REGISTERED + path), (DirectTransport(), agent.url + path)]
    ours, direct = at_once(2, lambda n: failure(*ways[n], seconds=0.5))
    assert ours == direct
    assert ours[0].code == "agent_timeout"


def test_a_call_that_cannot_be_made_fails_as_it_would_directly(relayed, agent, down_url):
    for url, headers in [(down_url, {}), (agent.tls_url, {}), (agent.url, {"X": "a\r\nB: c"})]:
        direct = failure(DirectTransport(), url, headers=headers)
        assert failure(relayed(), url, headers=headers) == direct


def test_another_origin_is_refused_with_the_way_to_allow_it(relayed, scripted):
    other = scripted()
    reason, _, may_have_arrived = failure(relayed(), f"{other.url}/hook?token=private")
    assert f"`--relay-also {other.url}`" in reason.message
    assert (may_have_arrived, other.turns) == (False, [])
