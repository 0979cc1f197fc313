"""One call to the agent, on a connection of its own, with no proxy and no redirect.

It uses http.client because that gives us the socket, to cut when the whole call's time is up.
"""

import socket
import ssl
import threading
import zlib
from base64 import b64decode
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from http.cookiejar import CookieJar
from urllib.request import Request

import httpx

from tillproof.cli.relay import responses
from tillproof.cli.relay.outbox import Answer, Outbox
from tillproof.cli.relay.responses import CallFailed
from tillproof.cli.relay.routes import NotAllowed, Route, Routes, check_headers
from tillproof.cli.relay.server import Json, shared_ssl_context

_DEFAULT_HEADERS = {"User-Agent": "Tillproof", "Accept": "*/*", "Accept-Encoding": "gzip"}
# These follow from the URL and the body, or from what we can decode, whatever the call says.
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "accept-encoding"}
_SHOWN_CHARACTERS = 200


class Exchange:
    def __init__(self, call: Json, *, routes: Routes, cookies: CookieJar, outbox: Outbox) -> None:
        self._call, self._routes, self._cookies, self._outbox = call, routes, cookies, outbox
        self._answer = Answer(call["id"])
        self._peer = "the agent"
        self._lock = threading.RLock()
        self._socket: socket.socket | None = None
        self._sent = self._hung_up = False

    def carry_out(self) -> None:
        """Make the call, and put its answer or its failure in the outbox."""
        timer = threading.Timer(self._call["timeout_seconds"], self._fail, [CallFailed("timeout")])
        timer.daemon = True
        timer.start()
        try:
            self._exchange(self._routes.find(self._call["url"]))
        except NotAllowed as origin:
            self._peer = str(origin)
            self._fail(CallFailed("not_allowed"))
        except (CallFailed, OSError, HTTPException, ValueError, zlib.error) as error:
            self._fail(responses.failure_from(error, sent=self._sent))
        finally:
            timer.cancel()

    def hang_up(self) -> None:
        """From any thread. Nothing more is sent, either way."""
        with self._lock, suppress(OSError):
            self._hung_up = True
            if self._socket:
                # Not SSLSocket's own, which would take the TLS state from under the reader.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def _exchange(self, route: Route) -> None:
        self._peer = route.url.netloc.decode("ascii")
        cookie_request = Request(str(route.url))  # noqa: S310 (the jar reads it; it is never opened)
        headers = self._headers(route, cookie_request)
        body = None if self._call["body"] is None else b64decode(self._call["body"])
        with closing(_connection(route.url, self._call["timeout_seconds"])) as connection:
            connection.connect()
            with self._lock:
                if self._hung_up:
                    return
                self._socket, self._sent = connection.sock, True
            # A server may answer early, as with a 413, and close before it has read everything.
            with suppress(ConnectionError, ssl.SSLError):
                target = route.url.raw_path.decode("ascii")
                connection.request(self._call["method"].upper(), target, body, headers)
            with connection.getresponse() as response:
                self._cookies.extract_cookies(response, cookie_request)
                self._pass_on(response, route)

    def _headers(self, route: Route, cookie_request: Request) -> dict[str, str]:
        check_headers(self._call["headers"])
        headers = httpx.Headers(_DEFAULT_HEADERS, encoding="latin-1")
        # The call's own come last: they may say which customer is signed in.
        for name, value in [*route.headers.items(), *self._call["headers"].items()]:
            if name.lower() not in _OWN_HEADERS:
                headers[name] = value.strip()
        self._cookies.add_cookie_header(cookie_request)
        if kept := cookie_request.get_header("Cookie"):
            headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), kept]))
        return {name.decode(): value.decode("latin-1") for name, value in headers.raw}

    def _pass_on(self, response: HTTPResponse, route: Route) -> None:
        self._add(head={"status": response.status, "headers": responses.headers_of(response)})
        chunks = responses.body_of(response, self._call["max_bytes"])
        if route.headers and response.status >= 300:
            chunks = iter([responses.without(route.headers.values(), b"".join(chunks))])
        for chunk in chunks:
            self._add(body=chunk)
        self._add(ending={"last": True})

    def _fail(self, failed: CallFailed) -> None:
        with self._lock:
            failure = {"kind": failed.kind, "peer": _shown(self._peer), "sent": self._sent}
            if detail := _shown(failed.detail or ""):
                failure["detail"] = detail
            self._add(ending={"failure": failure})
            self.hang_up()

    def _add(
        self, *, head: Json | None = None, body: bytes = b"", ending: Json | None = None
    ) -> None:
        # A cut of our own making would look like the end of the body, or like the agent's fault.
        if not self._hung_up:
            self._outbox.add(self._answer, head=head, body=body, ending=ending)


def _connection(url: httpx.URL, timeout_seconds: float) -> HTTPConnection:
    host = url.raw_host.decode("ascii")
    if url.scheme == "http":
        return HTTPConnection(host, url.port or 80, timeout=timeout_seconds)
    context = shared_ssl_context()
    return HTTPSConnection(host, url.port or 443, timeout=timeout_seconds, context=context)


def _shown(text: str) -> str:
    return "".join(filter(str.isprintable, text))[:_SHOWN_CHARACTERS].strip()
