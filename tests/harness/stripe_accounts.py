"""A separate twin that stands in for Stripe: long-lived accounts, each behind its own keys."""

import json
import secrets
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tillproof.core.starting_data import StartingData
from tillproof.core.twin import Request, engine, error_response, seed
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.ledger import draw_up
from tillproof.core.twin.state import State


class Account:
    """`saved_key` is for Tillproof and `agent_key` for the agent. `meddle` may alter an answer."""

    def __init__(self, url):
        self.url = url
        self.saved_key, self.agent_key = (f"sk_test_{secrets.token_hex(16)}" for _ in range(2))
        empty = StartingData(salt=secrets.token_hex(12), currency="eur", customers=())
        # Kept loaded, since reading and writing a whole account would be most of each call.
        self._state = State.load(seed(empty, ()))
        self._lock = threading.Lock()
        self.calls = []
        self.meddle = lambda request, answer: answer()

    def serve(self, request):
        with self._lock:
            incoming = Incoming.read(request, datetime.now(UTC))
            response = engine._advance(self._state, incoming).response(incoming)
            return response.status, response.body

    def call(self, call, form=""):
        """As someone who has a key of their own."""
        method, path = call.split()
        place = "body" if method == "POST" else "query"
        request = Request(id=_request_id(), method=method, path=path, **{place: form.encode()})
        status, body = self.serve(request)
        assert status == 200, body
        return json.loads(body)

    @contextmanager
    def put_back_afterwards(self):
        """Each write costs in step with the account's size, so a shared one must not grow."""
        kept = self._state.account
        yield self
        with self._lock:
            kept.ids_made = self._state.account.ids_made
            self._state = State(account=kept)

    @property
    def ledger(self):
        with self._lock:
            return draw_up(self._state.account)


def refusal(status, message):
    return status, error_response(status, message, request_id=_request_id()).body


def _request_id():
    return f"req_{secrets.token_hex(7)}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def _serve(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, body = self.server.answer(self.command, self.path, self.headers, sent)
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = _serve  # noqa: N815 - the names that http.server calls

    def log_message(self, *_):
        """Keep the access log out of the test output."""


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.accounts, self.keys_seen = [], set()

    def new_account(self):
        self.accounts.append(account := Account(self.url))
        return account

    def answer(self, method, url, headers, body):
        address = urlsplit(url)
        request = Request(
            id=_request_id(),
            method=method,
            path=unquote(address.path),
            query=address.query.encode(),
            body=body,
            content_type=headers.get("Content-Type", ""),
            idempotency_key=headers.get("Idempotency-Key"),
            stripe_version=headers.get("Stripe-Version"),
        )
        key = headers.get("Authorization", "").removeprefix("Bearer ")
        self.keys_seen.add(key)
        for account in self.accounts:
            if key == account.saved_key:
                account.calls.append(f"{request.method} {request.path}")
                return account.meddle(request, partial(account.serve, request))
            if key == account.agent_key:
                return account.serve(request)
        return refusal(401, f"Invalid API Key provided: {key}")


@contextmanager
def stripe_stand_in():
    with StandIn() as server:
        thread = threading.Thread(target=server.serve_forever, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
