"""Where a relayed call may go."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx

_EXAMPLE = "such as http://localhost:8080/chat"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")


class NotAllowed(Exception):
    """The user has not let the relay call this origin, which is the exception's text."""


@dataclass(frozen=True)
class Route:
    url: httpx.URL
    headers: Mapping[str, str]
    """The user's own, which the server never sees."""


class Routes:
    """The server names the URL of each call, but only the user says what may be reached."""

    def __init__(
        self, *, agent_url: str, relay_url: str, headers: Mapping[str, str], also: Sequence[str]
    ) -> None:
        check_headers(headers)
        self._agent, self._local = _parse(agent_url), _parse(relay_url)
        if not urlsplit(relay_url).path:
            self._local = _at(self._local, self._agent, self._local.query or self._agent.query)
        self._headers = dict(headers)
        self._also = {_origin(_parse(url)) for url in also}

    def find(self, url: str) -> Route:
        """Raises NotAllowed, or ValueError if `url` cannot be called at all."""
        asked = _parse(url)
        origin = _origin(asked)
        if origin == _origin(self._agent):
            return Route(self._moved(asked), self._headers)
        # An agent may give out its real address, as in an A2A card or a URL to poll.
        if origin == _origin(self._local):
            return Route(asked, self._headers)
        if origin in self._also:
            return Route(asked, {})
        raise NotAllowed(origin)

    def _moved(self, asked: httpx.URL) -> httpx.URL:
        if asked.raw_path == self._agent.raw_path:
            return self._local
        return _at(self._local, asked, asked.query)


def check_relay_url(url: str) -> None:
    """Raise ValueError, with a message for the user, if calls could never be sent to `url`."""
    _parse(url)


def check_headers(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not _TOKEN.fullmatch(name):
            raise ValueError("A header's name is empty, or has a space, colon or the like.")
        if not _HEADER_VALUE.fullmatch(value):
            raise ValueError(f"The {name} header must be one line of plain ASCII text.")


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode('ascii')}"


def _at(host: httpx.URL, path: httpx.URL, query: bytes) -> httpx.URL:
    raw_path = path.raw_path.partition(b"?")[0]
    return host.copy_with(raw_path=raw_path + b"?" + query if query else raw_path)


def _parse(url: str) -> httpx.URL:
    if not url.isprintable() or " " in url:
        raise ValueError("The URL must not contain spaces or control characters.")
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        # The parser's message quotes the URL, which may hold a secret.
        raise ValueError(f"The URL is not valid. Give one {_EXAMPLE}.") from None
    if parsed.scheme not in ("http", "https") or not parsed.raw_host:
        raise ValueError(f"The URL must start with http:// or https:// and a host, {_EXAMPLE}.")
    if parsed.userinfo:
        raise ValueError("The URL must not contain a user name or password. Use a header instead.")
    if parsed.port is not None and not 1 <= parsed.port <= 65535:
        raise ValueError("The URL's port must be from 1 to 65535.")
    return parsed
