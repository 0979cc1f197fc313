"""The one guarded client, through which every URL that a user supplies is called."""

import re
import ssl
import time
import urllib.request
import zlib
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache
from http.client import HTTPResponse
from http.cookiejar import CookieJar
from types import SimpleNamespace
from typing import Self, cast

import httpcore
import httpx

from tillproof.infra.addresses import (
    AddressPolicy,
    describe_refusal,
    parse_url,
)
from tillproof.infra.outbound.body import read_body
from tillproof.infra.outbound.call import Call
from tillproof.infra.outbound.errors import Failure, OutboundError
from tillproof.infra.outbound.network import Stream, connect, resolve, secure, shared_ssl_context

__all__ = ["Failure", "OutboundClient", "OutboundError", "OutboundResponse", "OutboundStream"]

# A request that crosses the server's close cannot be told from one that it acted on, and is not
# sent again. So connections go well before the shortest common idle limit (Gunicorn's 2 s).
_KEEP_ALIVE_SECONDS = 1.0
_DEFAULT_HEADERS = {"Accept-Encoding": "gzip", "User-Agent": "Tillproof", "Accept": "*/*"}
# These follow from the URL and the body, or from what we can decode, whatever the caller says.
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "accept-encoding"}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_checked = lru_cache(maxsize=256)(parse_url)


@dataclass(frozen=True)
class OutboundResponse:
    """A whole response of any status. `body` is decompressed; header names ignore case."""

    status: int
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class OutboundStream:
    """A response whose body is still coming. Reading `chunks` may raise `OutboundError`."""

    status: int
    headers: Mapping[str, str]
    chunks: Iterator[bytes]


class OutboundClient:
    """Calls permitted addresses only, and keeps cookies and one connection between calls.

    It is cheap to make, and is for one conversation in one thread. It follows no redirects, uses
    no proxy or netrc, and never sends a request twice.
    """

    def __init__(self, policy: AddressPolicy, *, ssl_context: ssl.SSLContext | None = None) -> None:
        self._policy = policy
        self._ssl_context = ssl_context
        self._cookies = CookieJar()
        self._kept: tuple[httpcore.HTTP11Connection, Stream] | None = None
        self._hung_up = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the kept connection, if there is one."""
        if self._kept is not None:
            self._kept[0].close()
            self._kept = None

    def hang_up(self) -> None:
        """From any thread: fail the request that is under way, and send no other."""
        self._hung_up = True
        if kept := self._kept:
            kept[1].shut()

    def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str],
        content: bytes | None,
        timeout_seconds: float,
        max_bytes: int = 1_000_000,
    ) -> OutboundResponse:
        """Send one request and return its response, or raise `OutboundError`.

        `timeout_seconds` covers everything from the name lookup to the last byte, and `max_bytes`
        caps the body after decompression. A URL or header that cannot be sent is `BLOCKED`.
        """
        with self.stream(
            method,
            url,
            headers=headers,
            content=content,
            timeout_seconds=timeout_seconds,
            max_bytes=max_bytes,
        ) as response:
            return OutboundResponse(response.status, response.headers, b"".join(response.chunks))

    @contextmanager
    def stream(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str],
        content: bytes | None,
        timeout_seconds: float,
        max_bytes: int = 1_000_000,
    ) -> Iterator[OutboundStream]:
        """Like `request`, under the same limits, but hands over the body as it comes."""
        deadline = time.monotonic() + timeout_seconds
        try:
            target = _checked(url, self._policy)
            request = self._build(method, target, headers, content)
        except ValueError as error:
            raise OutboundError(Failure.BLOCKED, str(error), may_have_arrived=False) from None
        call = Call(target.netloc.decode("ascii"), timeout_seconds, deadline)
        with self._explaining(call):
            connection = self._connection(request, call)
            if self._hung_up:
                raise ConnectionAbortedError
            response = connection.handle_request(request)
            if not call.sent:
                raise httpcore.RemoteProtocolError("It answered the last request twice.")
        with closing(response):
            received = httpx.Headers(response.headers, encoding="latin-1")
            self._keep_cookies(target, received)

            def chunks() -> Generator[bytes]:
                with self._explaining(call):
                    yield from read_body(response.iter_stream(), received, max_bytes, call)

            with closing(chunks()) as body:
                yield OutboundStream(response.status, received, body)

    @contextmanager
    def _explaining(self, call: Call) -> Iterator[None]:
        try:
            yield
        except (OSError, httpcore.ProtocolError, zlib.error) as error:
            self.close()
            # The parser's messages quote the bytes that it saw, so the cause is left out.
            raise call.explain(error) from None

    def _build(
        self, method: str, url: httpx.URL, given: Mapping[str, str], content: bytes | None
    ) -> httpcore.Request:
        if not _TOKEN.fullmatch(method):
            raise ValueError("The HTTP method is not valid.")
        method = method.upper()
        for name, value in given.items():
            if not _TOKEN.fullmatch(name):
                raise ValueError("A header's name is empty, or has a space, colon or the like.")
            if not _HEADER_VALUE.fullmatch(value):
                raise ValueError(f"The {name} header must be one line of plain ASCII text.")
        pairs = [
            *{"Host": url.netloc.decode("ascii"), **_DEFAULT_HEADERS}.items(),
            *((name, it.strip()) for name, it in given.items() if name.lower() not in _OWN_HEADERS),
        ]
        headers = {name.lower(): (name, value) for name, value in pairs}
        if content is not None or method in ("POST", "PUT", "PATCH"):
            headers["content-length"] = "Content-Length", str(len(content or b""))
        _, own_cookies = headers.get("cookie", ("", ""))
        if cookies := "; ".join(filter(None, [own_cookies, self._cookies_for(url)])):
            headers["cookie"] = "Cookie", cookies
        address = httpcore.URL(
            scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
        )
        raw = [(name.encode(), value.encode("latin-1")) for name, value in headers.values()]
        return httpcore.Request(method, address, headers=raw, content=content)

    def _cookies_for(self, url: httpx.URL) -> str | None:
        if not self._cookies:
            return None
        probe = _cookie_request(url)
        self._cookies.add_cookie_header(probe)
        return probe.get_header("Cookie")

    def _keep_cookies(self, url: httpx.URL, headers: httpx.Headers) -> None:
        if "Set-Cookie" not in headers:
            return
        message = Message()
        for value in headers.get_list("Set-Cookie"):
            message["Set-Cookie"] = value
        response = cast(HTTPResponse, SimpleNamespace(info=lambda: message))
        self._cookies.extract_cookies(response, _cookie_request(url))

    def _connection(self, request: httpcore.Request, call: Call) -> httpcore.HTTP11Connection:
        origin = request.url.origin
        if self._kept is not None:
            connection, stream = self._kept
            reusable = connection.is_idle() and not connection.has_expired()
            if reusable and connection.can_handle_request(origin):
                stream.call = call
                return connection
            self.close()
        host = origin.host.decode("ascii")
        permitted = [address for address in resolve(host, call) if self._policy.permits(address)]
        if not permitted:
            raise call.error(Failure.BLOCKED, describe_refusal(host))
        sock = connect(permitted, origin.port, call)
        if origin.scheme == b"https":
            sock = secure(sock, host, self._ssl_context or shared_ssl_context(), call)
        stream = Stream(sock, call)
        connection = httpcore.HTTP11Connection(origin, stream, _KEEP_ALIVE_SECONDS)
        self._kept = (connection, stream)
        return connection


def _cookie_request(url: httpx.URL) -> urllib.request.Request:
    return urllib.request.Request(str(url))  # noqa: S310 (the jar reads it; it is never opened)
