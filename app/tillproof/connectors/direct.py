"""Reaching an agent straight from the worker."""

from collections.abc import Iterator
from contextlib import contextmanager

from tillproof.connectors.halting import Halt
from tillproof.connectors.transport import HttpRequest, HttpStream, failure_from
from tillproof.infra.addresses import AddressPolicy
from tillproof.infra.outbound import OutboundClient, OutboundError
from tillproof.infra.settings import settings


class DirectTransport:
    def __init__(self, halt: Halt | None = None) -> None:
        self._halt = halt or Halt()
        self._client = OutboundClient(AddressPolicy(settings().allowed_networks))

    @contextmanager
    def open(self, request: HttpRequest) -> Iterator[HttpStream]:
        try:
            with (
                self._halt.waking(self._client.hang_up),
                self._client.stream(
                    request.method,
                    request.url,
                    headers=request.headers,
                    content=request.body,
                    timeout_seconds=request.timeout_seconds,
                    max_bytes=request.max_bytes,
                ) as response,
            ):
                yield HttpStream(response.status, response.headers, _explained(response.chunks))
        except OutboundError as error:
            raise failure_from(error) from None

    def close(self) -> None:
        self._client.close()


def _explained(chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from chunks
    except OutboundError as error:
        raise failure_from(error) from None
