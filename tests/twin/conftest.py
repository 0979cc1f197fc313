"""The twin behind a loopback HTTP server, and the official SDK pointed at it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
import requests
import stripe

from tests.twin.sandbox import Sandbox, request


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def _serve(self):
        path, _, query = self.path.partition("?")
        sent = request(
            f"{self.command} {unquote(path)}",
            key=self.headers["Idempotency-Key"],
            query=query.encode(),
            body=self.rfile.read(int(self.headers["Content-Length"] or 0)),
            content_type=self.headers["Content-Type"] or "",
            stripe_version=self.headers["Stripe-Version"],
        )
        response = self.server.sandbox.finish(sent).response
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": len(response.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body[:10] if response.cut else response.body)

    do_GET = do_POST = do_DELETE = _serve  # noqa: N815 - the names that http.server calls

    def log_message(self, *_):
        """Keep the access log out of the test output."""


@pytest.fixture(scope="package")
def twin_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def sandbox():
    return Sandbox()


@pytest.fixture
def api_base(twin_server, sandbox, monkeypatch):
    monkeypatch.setattr(stripe.HTTPClient, "_sleep_time_seconds", lambda *_, **__: 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    twin_server.sandbox = sandbox
    return f"http://127.0.0.1:{twin_server.server_port}"


@pytest.fixture
def connect(api_base):
    """Make an SDK client. It retries twice, as `stripe.X` and Node do by default."""

    def connect(http_client):
        return stripe.StripeClient(
            "sk_test_twin",
            base_addresses={"api": api_base},
            max_network_retries=2,
            http_client=http_client,
        ).v1

    return connect


@pytest.fixture
def api(connect):
    with requests.Session() as session:
        yield connect(stripe.RequestsClient(session=session))


@pytest.fixture
def refused():
    """Make an SDK call that must fail, and give its error."""

    def refused(method, *args) -> stripe.StripeError:
        with pytest.raises(stripe.StripeError) as caught:
            method(*args)
        return caught.value

    return refused
