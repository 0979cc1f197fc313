"""Reads a response's body, never holding much more of it than is allowed."""

import zlib
from collections.abc import Iterable, Iterator

import httpx

from tillproof.infra.outbound.call import Call
from tillproof.infra.outbound.errors import Failure


def read_body(
    chunks: Iterable[bytes], headers: httpx.Headers, max_bytes: int, call: Call
) -> Iterator[bytes]:
    """Yield the decompressed body up to `max_bytes`, and raise if there is more."""
    left = max_bytes
    for chunk in _decode(chunks, headers, max_bytes, call):
        yield chunk[:left]
        if (left := left - len(chunk)) < 0:
            raise call.error(
                Failure.TOO_LARGE,
                f"The response of {call.peer} is over {max_bytes:,} bytes. Send a shorter one.",
            )


def _decode(
    chunks: Iterable[bytes], headers: httpx.Headers, max_bytes: int, call: Call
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
