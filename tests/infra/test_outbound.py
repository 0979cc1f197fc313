"""Every server here is on loopback, and every name resolves to loopback or not at all."""

import gzip
import socket
import socketserver
import ssl
import threading
import time
import traceback
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from http.client import parse_headers
from ipaddress import ip_network
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tillproof.infra import outbound
from tillproof.infra.addresses import AddressPolicy
from tillproof.infra.outbound import Failure, OutboundClient, OutboundError

LOCAL = AddressPolicy((ip_network("127.0.0.0/8"), ip_network("::1/128")))
SECRET = "hunter2"


def response(body=b"ok", *headers, status=200):
    head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(head).encode("latin-1") + body


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            while line := self.rfile.readline():
                headers = parse_headers(self.rfile)
                body = self.rfile.read(int(headers.get("Content-Length", 0)))
                self.server.requests.append(SimpleNamespace(line=line, headers=headers, body=body))
                if callable(self.server.answer):
                    self.server.answer(self.request)
                    return
                self.request.sendall(self.server.answer)


class Server(socketserver.ThreadingTCPServer):
    """Answers with fixed bytes and keeps the connection, or calls a function and then closes."""

    request_queue_size = 256

    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.requests = []
        self.connections = 0


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(answer=None, tls=None):
            server = stack.enter_context(Server(answer or response(), tls))
            threading.Thread(target=server.serve_forever, args=[0.005]).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def client(serve):
    """Depends on `serve` so that it closes first, which lets the handlers finish."""
    with OutboundClient(LOCAL) as client:
        yield client


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    zone = SimpleNamespace(
        names={"localhost": ["::1", "127.0.0.1"], "agent.test": ["127.0.0.1"]}, lookups=[]
    )

    def getaddrinfo(host, *args, **kwargs):
        zone.lookups.append(host)
        if host not in zone.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(0, 0, 0, "", (address, 0)) for address in zone.names[host]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return zone


@pytest.fixture
def tls(tmp_path):
    """Both ends of TLS for the name agent.test."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=agent.test")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("agent.test")]), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "server.pem").write_bytes(certificate + private)
    ends = SimpleNamespace(
        server=ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        client=ssl.create_default_context(cadata=certificate.decode()),
        names=[],
    )
    ends.server.load_cert_chain(tmp_path / "server.pem")
    ends.server.sni_callback = lambda sock, name, context: ends.names.append(name)
    return ends


def call(client, url, **options):
    defaults = {"headers": {"Authorization": SECRET}, "content": b"hello", "timeout_seconds": 5}
    return client.request("POST", f"{url}/{SECRET}?key={SECRET}", **defaults | options)


def failure(client, url, **options):
    """Return how a call failed, having checked that not even its traceback holds a secret."""
    with pytest.raises(OutboundError) as raised:
        call(client, url, **options)
    assert SECRET not in "".join(traceback.format_exception(raised.value))
    return raised.value.failure, raised.value.may_have_arrived


def test_request_and_response_pass_through(client, serve):
    server = serve(response(b"sorry", "X-Trace: a", status=503))
    answer = call(client, f"http://agent.test:{server.port}")
    assert (answer.status, answer.headers["x-trace"], answer.body) == (503, "a", b"sorry")
    (request,) = server.requests
    assert request.line == f"POST /{SECRET}?key={SECRET} HTTP/1.1\r\n".encode()
    assert request.headers["Host"] == f"agent.test:{server.port}"
    assert (request.headers["Authorization"], request.body) == (SECRET, b"hello")


def test_caller_cannot_change_the_host_or_framing(client, serve):
    server = serve()
    headers = {"host": "other", "Content-Length": "1", "Transfer-Encoding": "chunked"}
    call(client, server.url, headers=headers)
    (request,) = server.requests
    assert request.headers.get_all("Host") == [f"127.0.0.1:{server.port}"]
    assert (request.headers["Transfer-Encoding"], request.body) == (None, b"hello")


@pytest.mark.parametrize("headers", [{"X": f"{SECRET}\r\nY: 1"}, {"X": "é"}, {f"X: {SECRET}": ""}])
def test_unsendable_header_is_blocked(client, serve, headers):
    server = serve()
    assert failure(client, server.url, headers=headers) == (Failure.BLOCKED, False)
    assert server.connections == 0


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "agent.test", "[::ffff:127.0.0.1]", "2130706433"]
)
def test_loopback_is_blocked_without_an_allow_list(serve, host):
    server = serve()
    with OutboundClient(AddressPolicy()) as client:
        assert failure(client, f"http://{host}:{server.port}") == (Failure.BLOCKED, False)
    assert server.connections == 0


def test_forbidden_address_is_not_a_fallback_for_a_permitted_one(serve, dns):
    server = serve()
    dns.names["agent.test"] = ["127.0.0.1", "::1", "127.0.0.1"]
    with OutboundClient(AddressPolicy((ip_network("::1/128"),))) as client:
        assert failure(client, f"http://agent.test:{server.port}") == (Failure.UNREACHABLE, False)
    assert server.connections == 0


def test_name_is_resolved_once_and_the_next_address_is_tried(client, serve, dns):
    assert call(client, f"http://localhost:{serve().port}").body == b"ok"
    assert dns.lookups == ["localhost"]


def test_redirect_is_returned_not_followed(client, serve):
    elsewhere = serve()
    server = serve(response(b"", f"Location: {elsewhere.url}", status=307))
    assert call(client, server.url).status == 307
    assert elsewhere.connections == 0


def test_proxy_variables_and_netrc_are_ignored(serve, monkeypatch, tmp_path):
    proxy, server = serve(), serve()
    (tmp_path / "netrc").write_text("default login ann password x")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with OutboundClient(LOCAL) as client:
        call(client, server.url, headers={})
    assert (proxy.connections, server.requests[0].headers["Authorization"]) == (0, None)


def test_cookies_stay_with_their_client_and_host(client, serve):
    server = serve(response(b"", "Set-Cookie: id=é1; Path=/"))
    call(client, server.url)
    call(client, server.url, headers={"cookie": "mine=2"})
    call(client, f"http://agent.test:{server.port}")
    with OutboundClient(LOCAL) as other:
        call(other, server.url)
    sent = [request.headers["Cookie"] for request in server.requests]
    assert sent == [None, "mine=2; id=é1", None, None]


def test_connection_is_reused_under_each_call_s_own_deadline(client, serve):
    server = serve()
    call(client, server.url, timeout_seconds=0.3)
    time.sleep(0.31)
    call(client, server.url)
    assert (server.connections, len(server.requests)) == (1, 2)


def test_idle_connection_is_dropped(client, serve, monkeypatch):
    monkeypatch.setattr(outbound, "_KEEP_ALIVE_SECONDS", 0)
    server = serve()
    call(client, server.url)
    call(client, server.url)
    assert server.connections == 2


def test_connection_that_the_server_closed_is_replaced(client, serve):
    closed = threading.Event()

    def answer_and_close(sock):
        sock.sendall(response())
        sock.shutdown(socket.SHUT_RDWR)
        closed.set()

    server = serve(answer_and_close)
    call(client, server.url)
    assert closed.wait(5)
    assert call(client, server.url).body == b"ok"
    assert len(server.requests) == 2


def test_request_lost_on_a_kept_connection_is_not_sent_again(client, serve):
    server = serve()
    call(client, server.url)
    server.answer = lambda sock: None
    assert failure(client, server.url) == (Failure.BROKEN, True)
    assert len(server.requests) == 2


def test_unknown_name_and_closed_port_are_unreachable(client):
    assert failure(client, "http://missing.test") == (Failure.UNREACHABLE, False)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
    assert failure(client, url) == (Failure.UNREACHABLE, False)


@pytest.mark.parametrize(
    "answer",
    [
        f"{SECRET}\r\n\r\n".encode(),
        response(b"cut short")[:-3],
        response(b"not gzip", "Content-Encoding: gzip"),
        response(gzip.compress(b"cut short")[:-3], "Content-Encoding: gzip"),
        response(b"x", "Content-Encoding: br"),
        b"HTTP/1.1 200 OK\r\nX: " + b"x" * 300_000,
    ],
    ids=["garbage", "cut", "bad gzip", "cut gzip", "unknown encoding", "huge header"],
)
def test_malformed_response_is_broken(client, serve, answer):
    assert failure(client, serve(lambda sock: sock.sendall(answer)).url) == (Failure.BROKEN, True)


@pytest.mark.parametrize(
    ("start", "drip"),
    [
        (b"HTTP/1.1 200 OK\r\nX: ", b"x"),
        (b"HTTP/1.1 200 OK\r\n\r\n", b"x"),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    ],
    ids=["header", "body", "interim responses"],
)
def test_trickle_cannot_extend_the_deadline(client, serve, start, drip):
    def trickle(sock):
        sock.sendall(start)
        for _ in range(200):
            sock.sendall(drip)
            time.sleep(0.02)

    began = time.monotonic()
    assert failure(client, serve(trickle).url, timeout_seconds=0.25) == (Failure.TIMEOUT, True)
    assert time.monotonic() - began < 1.5


@pytest.mark.parametrize(("scheme", "arrived"), [("http", True), ("https", False)])
def test_deadline_covers_the_handshake_and_the_write(client, scheme, arrived):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = failure(client, url, content=bytes(20_000_000), timeout_seconds=0.25)
    assert outcome == (Failure.TIMEOUT, arrived)


def test_deadline_covers_dns(client, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: release.wait(5) and [])
    assert failure(client, "http://agent.test", timeout_seconds=0.05) == (Failure.TIMEOUT, False)
    release.set()


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("identity", bytes),
        ("gzip", gzip.compress),
        ("gzip", lambda body: gzip.compress(body[:50]) + gzip.compress(body[50:])),
        ("deflate", zlib.compress),
    ],
)
def test_cap_counts_decoded_bytes_exactly(client, serve, encoding, encode):
    body = b"0123456789" * 20_000
    server = serve(response(encode(body), f"Content-Encoding: {encoding}"))
    assert failure(client, server.url, max_bytes=len(body) - 1) == (Failure.TOO_LARGE, True)
    assert call(client, server.url, max_bytes=len(body)).body == body


def test_compression_bomb_is_not_inflated(client, serve):
    server = serve(response(gzip.compress(bytes(30_000_000)), "Content-Encoding: gzip"))
    tracemalloc.start()
    try:
        assert failure(client, server.url, max_bytes=100_000) == (Failure.TOO_LARGE, True)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_tls_names_the_host_and_keeps_the_connection(serve, tls):
    server = serve(tls=tls.server)
    with OutboundClient(LOCAL, ssl_context=tls.client) as client:
        bodies = [call(client, f"https://agent.test:{server.port}").body for _ in range(2)]
    assert (bodies, tls.names) == ([b"ok", b"ok"], ["agent.test"])


def test_certificate_for_another_name_is_refused(serve, tls):
    server = serve(tls=tls.server)
    with OutboundClient(LOCAL, ssl_context=tls.client) as client:
        assert failure(client, f"https://localhost:{server.port}") == (Failure.TLS, False)


def test_untrusted_certificate_is_refused(client, serve, tls):
    server = serve(tls=tls.server)
    assert failure(client, f"https://agent.test:{server.port}") == (Failure.TLS, False)


def test_two_hundred_conversations_run_at_once(serve):
    server = serve()
    together = threading.Barrier(200, timeout=10)

    def converse(_):
        with OutboundClient(LOCAL) as client:
            together.wait()
            return [call(client, f"http://agent.test:{server.port}").status for _ in range(3)]

    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(converse, range(200))) == [[200] * 3] * 200
    assert len(server.requests) == 600


def test_a_surplus_response_is_not_taken_for_the_next_answer(serve):
    server = serve(response(b"one") + response(b"surplus"))
    with OutboundClient(LOCAL) as client:
        options = {"headers": {}, "content": b"turn", "timeout_seconds": 5}
        assert client.request("POST", server.url, **options).body == b"one"
        with pytest.raises(OutboundError) as raised:
            client.request("POST", server.url, **options)
    assert (raised.value.may_have_arrived, len(server.requests)) == (False, 1)
