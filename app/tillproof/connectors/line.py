"""Calls to one agent, with what all of them carry. Connectors and hooks call through this."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from urllib.parse import urljoin
from uuid import uuid4

from tillproof.agents import signing
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.target import Target
from tillproof.connectors.transport import (
    MAX_REPLY_BYTES,
    HttpReply,
    HttpRequest,
    HttpStream,
    Transport,
)
from tillproof.infra import live_keys
from tillproof.infra.addresses import origin_of
from tillproof.infra.headers import merged

_LEAST_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class Call:
    until: float
    """From `Target.turn_deadline`."""
    method: str = "POST"
    url: str = ""
    """Whole, or relative to the agent's."""
    headers: Mapping[str, str]
    body: bytes | None = None
    id: str | None = None
    """What a signature calls the message. Give it to a call that may be made again."""
    max_bytes: int = MAX_REPLY_BYTES


@dataclass(frozen=True)
class Line:
    target: Target
    transport: Transport
    redactor: Redactor

    @contextmanager
    def open(self, call: Call) -> Iterator[HttpStream]:
        """Raises AgentFailed. A live Stripe key, going either way, calls the target's halt."""
        halt, request = self.target.halt, self._request(call)
        halt.check()
        self.screen(request.url, request.body, *request.headers.values())
        try:
            with self.transport.open(request) as response:
                self.screen(*response.headers.values())
                yield replace(response, chunks=live_keys.screened(response.chunks))
        except live_keys.LiveKeyFound:
            halt.call_and_raise(live_keys.SEEN)
        except AgentFailed:
            # We may have hung up on it ourselves.
            halt.check()
            raise

    def screen(self, *texts: str | bytes | None) -> None:
        if live_keys.holds_one(*texts):
            self.target.halt.call_and_raise(live_keys.SEEN)

    def fetch(self, call: Call) -> HttpReply:
        with self.open(call) as response:
            return response.read()

    def close(self) -> None:
        self.transport.close()

    def _request(self, call: Call) -> HttpRequest:
        own = self.target.agent.url
        url = urljoin(own, call.url) if call.url else own
        credentials = self.target.credentials if origin_of(url) == origin_of(own) else {}
        headers = merged(credentials, {**call.headers, **self._signature(call)})
        return HttpRequest(
            method=call.method,
            url=url,
            headers=headers,
            body=call.body,
            timeout_seconds=max(round(call.until - time.monotonic(), 1), _LEAST_SECONDS),
            max_bytes=call.max_bytes,
        )

    def _signature(self, call: Call) -> dict[str, str]:
        if not (secret := self.target.signing_secret):
            return {}
        return signing.headers(secret, call.id or str(uuid4()), call.body or b"", datetime.now(UTC))
