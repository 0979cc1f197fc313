"""Reading an agent's response, and naming what went wrong with it."""

import socket
import ssl
import zlib
from collections.abc import Iterable, Iterator
from http.client import HTTPResponse

_READ_BYTES = 65_536
_MAX_HEADER_CHARACTERS = 64_000
_SHORTEST_SECRET = 8
# Cookies stay on this machine, and the rest describe bytes that the server never sees.
_KEPT_BACK = {"set-cookie", "content-encoding", "content-length", "transfer-encoding"}


class CallFailed(Exception):
    """`kind` is one that the server knows, and has words for."""

    def __init__(self, kind: str, detail: str | None = None) -> None:
        super().__init__(kind)
        self.kind, self.detail = kind, detail


def failure_from(error: Exception, *, sent: bool) -> CallFailed:
    match error:
        case CallFailed():
            return error
        case TimeoutError():
            return CallFailed("timeout")
        case socket.gaierror():
            return CallFailed("dns")
        case ssl.SSLCertVerificationError():
            return CallFailed("certificate", error.verify_message)
        case ssl.SSLError():
            return CallFailed("tls")
        case OSError() if not sent:
            return CallFailed("unreachable", error.strerror)
        case ValueError() if not sent:
            return CallFailed("unsendable", str(error))
        case zlib.error():
            return CallFailed("compression")
    return CallFailed("cut")


def headers_of(response: HTTPResponse) -> dict[str, str]:
    names = {name.lower() for name in response.headers} - _KEPT_BACK
    headers = {name: response.getheader(name, "") for name in names}
    if sum(len(name) + len(value) for name, value in headers.items()) > _MAX_HEADER_CHARACTERS:
        raise CallFailed("cut")
    return headers


def body_of(response: HTTPResponse, max_bytes: int) -> Iterator[bytes]:
    """Yield the decompressed body as it comes, up to `max_bytes`, and raise if there is more."""
    encoding = response.getheader("Content-Encoding", "").strip().lower()
    chunks = _as_sent(response)
    if encoding in ("gzip", "x-gzip", "deflate"):
        chunks = _inflated(chunks, max_bytes + 1)
    elif encoding not in ("", "identity"):
        raise CallFailed("encoding")
    left = max_bytes
    for chunk in chunks:
        yield chunk[:left]
        if (left := left - len(chunk)) < 0:
            raise CallFailed("too_large")


def without(values: Iterable[str], body: bytes) -> bytes:
    """Hide header values, which an error page may echo and the server does not know to hide."""
    words = {word for value in values for word in value.split() if len(word) >= _SHORTEST_SECRET}
    for word in sorted(words, key=len, reverse=True):
        body = body.replace(word.encode(), b"[hidden]")
    return body


def _as_sent(response: HTTPResponse) -> Iterator[bytes]:
    while chunk := response.read1(_READ_BYTES):
        yield chunk
    # `read1` does not mind a body that is shorter than its Content-Length.
    if response.length:
        raise CallFailed("cut")


def _inflated(chunks: Iterable[bytes], most_bytes: int) -> Iterator[bytes]:
    inflater = None
    for chunk in chunks:
        while chunk:
            # A gzip body may be several members, one after another.
            if inflater is None or inflater.eof:
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or zlib framing
            yield inflater.decompress(chunk, most_bytes)
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is not None and not inflater.eof:
        raise CallFailed("compression")
