"""Where a relayed call may go."""

import httpx

_EXAMPLE = "such as http://localhost:8080/chat"


def check_relay_url(url: str) -> None:
    """Raise ValueError, with a message for the user, if calls could never be sent to `url`."""
    _parse(url)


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
