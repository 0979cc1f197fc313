"""Requests to Tillproof, paced to its rate limit and repeated through brief outages."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import httpx

OUTAGE_SECONDS = 120
_TIMEOUT = httpx.Timeout(15, connect=5)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2
# On each of two links: a third of the default rate limit in all. Past it, batches grow instead.
_REQUESTS_PER_SECOND, _BURST = 8, 20
_SSL_CONTEXT_LOCK = threading.Lock()

Json = dict[str, Any]


class RelayError(Exception):
    """The relay has had to give up. The message is for the user."""


class Over(Exception):
    """The relay is leaving, so the request was not made."""


class _Outage(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Server:
    url: str
    api_key: str = field(repr=False)
    run_id: str
    relay_id: str = field(default_factory=lambda: str(uuid4()))

    @contextmanager
    def link(self, over: threading.Event) -> Iterator["Link"]:
        """A connection for one thread. It goes through the proxy that the environment names."""
        with httpx.Client(
            base_url=f"{self.url.rstrip('/')}/api/v1/runs/{quote(self.run_id, safe='')}/relay",
            headers={"Authorization": f"Bearer {self.api_key}", "User-Agent": "Tillproof relay"},
            timeout=_TIMEOUT,
            verify=shared_ssl_context(),
        ) as client:
            yield Link(client, self.relay_id, over)


class Link:
    def __init__(self, client: httpx.Client, relay_id: str, over: threading.Event) -> None:
        self._client, self._relay_id, self._over = client, relay_id, over
        self._due = 0.0

    def pace(self) -> None:
        """Wait until another request may go. Raises Over."""
        now = time.monotonic()
        self._due = max(self._due, now - _BURST / _REQUESTS_PER_SECOND) + 1 / _REQUESTS_PER_SECOND
        if self._over.wait(max(0, self._due - now)):
            raise Over

    def insist(self, path: str, body: Callable[[], Json]) -> Json:
        """Post what `body` gives at each try, until it is answered. Raises RelayError or Over."""
        give_up_at, pause = time.monotonic() + OUTAGE_SECONDS, _FIRST_PAUSE_SECONDS
        while True:
            try:
                return self._post(path, body())
            except _Outage as outage:
                if time.monotonic() >= give_up_at:
                    raise RelayError(
                        f"The relay could not reach Tillproof for {OUTAGE_SECONDS} s ({outage}). "
                        "Check this machine's network and proxy, and run it again."
                    ) from None
            if self._over.wait(pause):
                raise Over
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def mention(self, path: str) -> None:
        """Post once, whatever comes of it."""
        with suppress(_Outage, RelayError):
            self._post(path, {})

    def _post(self, path: str, body: Json) -> Json:
        try:
            response = self._client.post(path, json={"relay_id": self._relay_id, **body})
        except httpx.LocalProtocolError:
            # Its message quotes the header.
            raise RelayError("The API key has a character that cannot be sent.") from None
        except httpx.RequestError as error:
            raise _Outage(str(error) or type(error).__name__) from None
        status, document = response.status_code, _object_in(response)
        if status == 204 or (status == 200 and document):
            return document
        if status in (200, 408, 429) or status >= 500:
            raise _Outage(f"HTTP {status}" if status != 200 else "the answer was not JSON")
        detail = document.get("detail") or f"It answered HTTP {status}. Check the server's URL."
        raise RelayError(f"Tillproof refused the relay. {detail}")


def _object_in(response: httpx.Response) -> Json:
    with suppress(ValueError):
        if isinstance(document := response.json(), dict):
            return document
    return {}


def shared_ssl_context() -> ssl.SSLContext:
    # Loading the roots takes tens of milliseconds, and `cache` alone lets every thread do it.
    with _SSL_CONTEXT_LOCK:
        return _load_ssl_context()


@cache
def _load_ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
