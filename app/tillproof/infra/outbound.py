"""The one guarded client, through which every URL that a user supplies is called."""

import queue
import re
import socket
import ssl
import threading
import time
import urllib.request
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from enum import StrEnum
from functools import cache
from http.client import HTTPResponse
from http.cookiejar import CookieJar
from ipaddress import ip_address
from select import POLLIN, poll
from types import SimpleNamespace
from typing import Self, cast

import httpcore
import httpx

from tillproof.infra.addresses import (
    Address,
    AddressPolicy,
    describe_refusal,
    literal_address,
    parse_url,
)

# A request that crosses the server's close cannot be told from one that it acted on, and is not
# sent again. So connections go well before the shortest common idle limit (Gunicorn's 2 s).
_KEEP_ALIVE_SECONDS = 1.0
_FALLBACK_CONNECT_SECONDS = 4.0
_DEFAULT_HEADERS = {"User-Agent": "Tillproof", "Accept": "*/*"}
# These follow from the URL and the body, or from what we can decode, whatever the caller says.
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "accept-encoding"}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_SSL_CONTEXT_LOCK = threading.Lock()


class Failure(StrEnum):
    BLOCKED = "blocked"
    UNREACHABLE = "unreachable"
    TLS = "tls"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    BROKEN = "broken"


class OutboundError(Exception):
    """A call that gave no usable response. Of the request, its text names only host and port.

    `may_have_arrived` is False only when no byte of the request was sent.
    """

    def __init__(self, failure: Failure, message: str, *, may_have_arrived: bool) -> None:
        super().__init__(message)
        self.failure = failure
        self.may_have_arrived = may_have_arrived


@dataclass(frozen=True)
class OutboundResponse:
    """A whole response of any status. `body` is decompressed; header names ignore case."""

    status: int
    headers: Mapping[str, str]
    body: bytes


class OutboundClient:
    """Calls permitted addresses only, and keeps cookies and one connection between calls.

    It is cheap to make, and is for one conversation in one thread. It follows no redirects, uses
    no proxy or netrc, and never sends a request twice.
    """

    def __init__(self, policy: AddressPolicy, *, ssl_context: ssl.SSLContext | None = None) -> None:
        self._policy = policy
        self._ssl_context = ssl_context
        self._cookies = CookieJar()
        self._kept: tuple[httpcore.HTTP11Connection, _Stream] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the kept connection, if there is one."""
        if self._kept is not None:
            self._kept[0].close()
            self._kept = None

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
        deadline = time.monotonic() + timeout_seconds
        try:
            target = parse_url(url, self._policy)
            request = self._build(method, target, headers, content)
        except ValueError as error:
            raise OutboundError(Failure.BLOCKED, str(error), may_have_arrived=False) from None
        call = _Call(target.netloc.decode("ascii"), timeout_seconds, deadline)
        try:
            with closing(self._connection(request, call).handle_request(request)) as response:
                received = httpx.Headers(response.headers, encoding="latin-1")
                self._keep_cookies(target, received)
                chunks = _decode(response.iter_stream(), received, max_bytes, call)
                return OutboundResponse(response.status, received, _join(chunks, max_bytes, call))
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
        headers = httpx.Headers(
            {"Host": url.netloc.decode("ascii"), "Accept-Encoding": "gzip", **_DEFAULT_HEADERS},
            encoding="latin-1",
        )
        for name, value in given.items():
            if not _TOKEN.fullmatch(name):
                raise ValueError("A header's name is empty, or has a space, colon or the like.")
            if not _HEADER_VALUE.fullmatch(value):
                raise ValueError(f"The {name} header must be one line of plain ASCII text.")
            if name.lower() not in _OWN_HEADERS:
                headers[name] = value.strip()
        if content is not None or method in ("POST", "PUT", "PATCH"):
            headers["Content-Length"] = str(len(content or b""))
        probe = _cookie_request(url)
        self._cookies.add_cookie_header(probe)
        if cookies := "; ".join(filter(None, [headers.get("Cookie"), probe.get_header("Cookie")])):
            headers["Cookie"] = cookies
        address = httpcore.URL(
            scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
        )
        return httpcore.Request(method, address, headers=headers.raw, content=content)

    def _keep_cookies(self, url: httpx.URL, headers: httpx.Headers) -> None:
        message = Message()
        for value in headers.get_list("Set-Cookie"):
            message["Set-Cookie"] = value
        response = cast(HTTPResponse, SimpleNamespace(info=lambda: message))
        self._cookies.extract_cookies(response, _cookie_request(url))

    def _connection(self, request: httpcore.Request, call: "_Call") -> httpcore.HTTP11Connection:
        origin = request.url.origin
        if self._kept is not None:
            connection, stream = self._kept
            reusable = connection.is_idle() and not connection.has_expired()
            if reusable and connection.can_handle_request(origin):
                stream.call = call
                return connection
            self.close()
        host = origin.host.decode("ascii")
        permitted = [address for address in _resolve(host, call) if self._policy.permits(address)]
        if not permitted:
            raise call.error(Failure.BLOCKED, describe_refusal(host))
        sock = _connect(permitted, origin.port, call)
        if origin.scheme == b"https":
            sock = _secure(sock, host, self._ssl_context or _shared_ssl_context(), call)
        stream = _Stream(sock, call)
        connection = httpcore.HTTP11Connection(origin, stream, _KEEP_ALIVE_SECONDS)
        self._kept = (connection, stream)
        return connection


@dataclass
class _Call:
    """How far one request has come, and how long it has left."""

    peer: str
    timeout_seconds: float
    deadline: float
    sent: bool = False

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    def error(self, failure: Failure, message: str) -> OutboundError:
        return OutboundError(failure, message, may_have_arrived=self.sent)

    def explain(self, error: Exception) -> OutboundError:
        match error:
            case TimeoutError():
                within = f"within {self.timeout_seconds:g} s"
                return self.error(
                    Failure.TIMEOUT,
                    f"{self.peer} did not finish answering {within}. Check it, or allow more time."
                    if self.sent
                    else f"Could not connect to {self.peer} {within}. Check its DNS and firewall.",
                )
            case ssl.SSLCertVerificationError():
                return self.error(
                    Failure.TLS,
                    f"The certificate of {self.peer} is not trusted: "
                    f"{error.verify_message.rstrip('.')}. It needs a valid one for that name.",
                )
            case ssl.SSLError():
                return self.error(
                    Failure.TLS,
                    f"TLS with {self.peer} failed. Check that it serves HTTPS on that port, with "
                    "TLS 1.2 or later, and asks for no client certificate.",
                )
            case OSError() if not self.sent:
                return self.error(
                    Failure.UNREACHABLE,
                    f"Could not connect to {self.peer} ({error.strerror}). "
                    "Check the URL, and that the server is running.",
                )
            case zlib.error():
                return self.error(
                    Failure.BROKEN,
                    f"The compressed response of {self.peer} is damaged. Check its compression.",
                )
            case _:
                return self.error(
                    Failure.BROKEN,
                    f"{self.peer} closed the connection early or did not answer in valid HTTP. "
                    "Check its logs, and whether the URL should start with http or https.",
                )


class _Stream(httpcore.NetworkStream):
    """A socket on which every operation gets only the time that the current call has left."""

    def __init__(self, sock: socket.socket, call: _Call) -> None:
        self._sock = sock
        self.call = call

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._sock.settimeout(self.call.seconds_left())
        return self._sock.recv(max_bytes)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        rest = memoryview(buffer)
        while rest:
            self._sock.settimeout(self.call.seconds_left())
            self.call.sent = True
            try:
                rest = rest[self._sock.send(rest) :]
            except (ConnectionError, ssl.SSLError) as error:
                # httpcore then looks for an early answer, such as a 413 sent before closing.
                raise httpcore.WriteError from error

    def close(self) -> None:
        self._sock.close()

    def get_extra_info(self, info: str) -> bool | None:
        if info != "is_readable":
            return None
        # Not `select`, which fails on descriptors above 1023.
        poller = poll()
        poller.register(self._sock, POLLIN)
        return bool(poller.poll(0))


def _resolve(host: str, call: _Call) -> list[Address]:
    if (address := literal_address(host)) is not None:
        return [address]
    answers: queue.SimpleQueue[list[Address]] = queue.SimpleQueue()

    def look_up() -> None:
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError:
            found = []
        answers.put(list(dict.fromkeys(ip_address(entry[4][0]) for entry in found)))

    # getaddrinfo has no timeout. A thread for each lookup keeps one slow name from delaying others.
    threading.Thread(target=look_up, name="outbound-dns", daemon=True).start()
    try:
        addresses = answers.get(timeout=call.seconds_left())
    except queue.Empty:
        raise TimeoutError from None
    if not addresses:
        raise call.error(Failure.UNREACHABLE, f"Could not find {host} in DNS. Check the URL.")
    return addresses


def _connect(addresses: list[Address], port: int, call: _Call) -> socket.socket:
    for address in addresses[:-1]:
        # An address that swallows packets must leave time for the others.
        seconds = min(call.seconds_left() / 2, _FALLBACK_CONNECT_SECONDS)
        try:
            return _dial(address, port, seconds)
        except OSError:
            continue
    return _dial(addresses[-1], port, call.seconds_left())


def _dial(address: Address, port: int, timeout_seconds: float) -> socket.socket:
    sock = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(timeout_seconds)
        sock.connect((str(address), port))
    except BaseException:
        sock.close()
        raise
    return sock


def _secure(sock: socket.socket, host: str, context: ssl.SSLContext, call: _Call) -> ssl.SSLSocket:
    # Wrapping takes over the descriptor, so this closes it only if that was never reached.
    with sock:
        sock.settimeout(call.seconds_left())
        return context.wrap_socket(sock, server_hostname=host.removesuffix("."))


def _shared_ssl_context() -> ssl.SSLContext:
    # Loading the roots takes tens of milliseconds, and `cache` alone lets every thread do it.
    with _SSL_CONTEXT_LOCK:
        return _load_ssl_context()


@cache
def _load_ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _cookie_request(url: httpx.URL) -> urllib.request.Request:
    return urllib.request.Request(str(url))  # noqa: S310 (the jar reads it; it is never opened)


def _decode(
    chunks: Iterable[bytes], headers: httpx.Headers, max_bytes: int, call: _Call
) -> Iterator[bytes]:
    """Yield the decoded body, in pieces that never exceed `max_bytes` by more than one byte."""
    encoding = headers.get("Content-Encoding", "").strip().lower()
    if encoding in ("", "identity"):
        yield from chunks
        return
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise call.error(
            Failure.BROKEN,
            f"{call.peer} used a Content-Encoding that was not asked for. Send gzip or none.",
        )
    inflater = None
    for chunk in chunks:
        while chunk:
            # A gzip body may be several members, one after another.
            if inflater is None or inflater.eof:
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or zlib framing
            yield inflater.decompress(chunk, max_bytes + 1)
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is not None and not inflater.eof:
        raise zlib.error("the stream is cut short")


def _join(chunks: Iterable[bytes], max_bytes: int, call: _Call) -> bytes:
    body = bytearray()
    for chunk in chunks:
        if len(body) + len(chunk) > max_bytes:
            raise call.error(
                Failure.TOO_LARGE,
                f"The response of {call.peer} is over {max_bytes:,} bytes. Send a shorter one.",
            )
        body += chunk
    return bytes(body)
