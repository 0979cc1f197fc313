"""Tillproof's REST API, through whatever a busy network does to it."""

import os
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from uuid import uuid4

import httpx

from tillproof.cli.client.exits import Exit, Refused, UsageError
from tillproof.cli.client.patience import Patience
from tillproof.cli.client.results import Json, Run
from tillproof.cli.client.text import shortened, tell

Read = TypeVar("Read")

REQUEST_SECONDS = 20
OUTAGE_SECONDS = 120
"""Long enough for a deployment of the server."""
FIRST_CONTACT_SECONDS = 8
"""Until it has answered once, the likelier cause is a wrong address."""
_LONGEST_PAUSE_SECONDS = 5
_FAREWELL_SECONDS = 2
_MISTAKES = ("invalid_input", "needs_relay")


class Problem(Refused):
    """An RFC 9457 answer."""

    def __init__(self, status: int, code: str, detail: str, mistakes: Sequence[Json] = ()) -> None:
        advice = " Check TILLPROOF_API_KEY." if status == 401 else ""
        super().__init__(f"Tillproof refused ({code}): {detail}{advice}")
        self.status, self.code, self.detail = status, code, detail
        self.mistakes = mistakes
        if code in _MISTAKES or status == 404:
            self.exit = Exit.USAGE


class Server:
    def __init__(self, http: httpx.Client, *, url: str, api_key: str, patience: Patience) -> None:
        self.url, self.api_key, self.patience = url, api_key, patience
        self._http = http
        self._has_answered = False

    def get(self, path: str, read: Callable[[Json], Read], **query: Any) -> Read:
        return self._read(self.request("GET", path, params=query), read)

    def post(self, path: str, read: Callable[[Json], Read], body: Json) -> Read:
        """Every try carries the same key, so a lost answer launches nothing twice."""
        headers = {"Idempotency-Key": str(uuid4())}
        return self._read(self.request("POST", path, json=body, headers=headers), read)

    def every(self, path: str, **query: Any) -> Iterator[Json]:
        """Each item of a list, through all of its pages."""
        while True:
            items, cursor = self.get(path, lambda it: (it["data"], it["next_cursor"]), **query)
            yield from items
            if not cursor:
                return
            query["cursor"] = cursor

    def upload(self, path: str, read: Callable[[Json], Read], file: bytes, **query: Any) -> Read:
        return self._read(self.request("POST", path, content=file, params=query), read)

    def run(self, run_id: str) -> Run:
        return self.get(f"/runs/{run_id}", Run.read)

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Try until it is answered, refused, or has been failing for too long."""
        began, pause = time.monotonic(), 0.25
        while True:
            asked = 0.0
            try:
                response = self._http.request(method, path, **options)
            except httpx.RequestError as error:
                trouble = str(error) or type(error).__name__
            else:
                if response.status_code < 500 and response.status_code not in (408, 429):
                    self._has_answered = True
                    return self._accepted(response)
                trouble, asked = f"it answered {response.status_code}", _retry_after(response)
            allowed = OUTAGE_SECONDS if self._has_answered or asked else FIRST_CONTACT_SECONDS
            if time.monotonic() + max(pause, asked) - began > allowed:
                raise Refused(f"Could not reach Tillproof at {self.url}: {trouble}")
            if pause == 1:
                tell(f"Tillproof is not answering ({trouble}). Still trying.")
            self.patience.pause(max(pause, asked))
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def farewell(self, method: str, path: str) -> Json | None:
        """A call while tidying up: brief, deaf to the deadline, and None if it failed."""
        deadline = time.monotonic() + _FAREWELL_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.RequestError, ValueError):
                response = self._http.request(method, path, timeout=_FAREWELL_SECONDS)
                if response.is_success:
                    return dict(response.json()) if response.content else {}
                if response.is_client_error and response.status_code != 429:
                    break
            time.sleep(0.25)
        return None

    def _accepted(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            return response
        raise self._read(
            response,
            lambda it: Problem(
                response.status_code, it["code"], it["detail"], it.get("errors") or ()
            ),
        )

    def _read(self, response: httpx.Response, read: Callable[[Json], Read]) -> Read:
        try:
            return read(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            moved = response.headers.get("Location")
            said = f"a redirect to {moved}" if moved else repr(shortened(response.text, 120))
            raise Refused(
                f"{self.url} did not answer as Tillproof does: {response.status_code} with {said}. "
                "Check TILLPROOF_URL."
            ) from None


@contextmanager
def connected(patience: Patience) -> Iterator[Server]:
    """To the server that TILLPROOF_URL and TILLPROOF_API_KEY name."""
    url, api_key = _address(), _api_key()
    with httpx.Client(
        base_url=f"{url}/api/v1",
        headers={"Authorization": f"Bearer {api_key}"},
        timeout=httpx.Timeout(REQUEST_SECONDS, connect=5),
        # Certificates are slow to load. This context trusts nothing, and plain HTTP never uses it.
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.startswith("http:") else True,
    ) as http:
        yield Server(http, url=url, api_key=api_key, patience=patience)


def _address() -> str:
    url = os.environ.get("TILLPROOF_URL", "").strip().rstrip("/").removesuffix("/api/v1")
    with suppress(httpx.InvalidURL, ValueError):
        parts = httpx.URL(url)
        usable = parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 65536
        if usable and not (parts.userinfo or parts.query or parts.fragment):
            return url
    raise UsageError(
        "Set TILLPROOF_URL to the address of your Tillproof, such as https://tillproof.example.com"
    )


def _api_key() -> str:
    api_key = os.environ.get("TILLPROOF_API_KEY", "").strip()
    if not api_key:
        raise UsageError(
            "Set TILLPROOF_API_KEY to a key with the read and run scopes. "
            "A pull request from a fork is given no secrets."
        )
    if not (api_key.isascii() and api_key.isprintable()):
        raise UsageError("TILLPROOF_API_KEY holds characters that no key has. Copy it again.")
    return api_key


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "")
    return float(value) if value.isascii() and value.isdigit() else 0
