"""Whoever knows a URL such as Slack's can post to it, so all after the host is kept secret."""

import re
from urllib.parse import unquote, urlsplit

from tillproof.infra.secrets import decrypt, encrypt
from tillproof.webhooks.models import Webhook

# Four characters tell two URLs apart, and give little away of one that is at least this long.
_LONG_ENOUGH_TO_HINT = 20
_SHORTEST_SECRET = 8


def store(webhook: Webhook, url: str) -> None:
    webhook.sealed_url = encrypt(url.encode(), organisation_id=webhook.organisation_id)
    webhook.abridged_url = abridged(url)


def whole(webhook: Webhook) -> str:
    return decrypt(webhook.sealed_url, organisation_id=webhook.organisation_id).decode()


def abridged(url: str) -> str:
    parts, rest = urlsplit(url), _after_host(url)
    hint = rest[-4:] if len(rest) >= _LONG_ENOUGH_TO_HINT else ""
    return f"{parts.scheme}://{parts.netloc}" + (f"/…{hint}" if rest else "")


def hidden_in(text: str, url: str) -> str:
    """`text` without the secret parts of `url`, which a receiver's error page often quotes."""
    rest = _after_host(url)
    pieces = {rest, urlsplit(url).path.strip("/"), *re.split(r"[/?&=]", rest)}
    for piece in sorted(pieces | set(map(unquote, pieces)), key=len, reverse=True):
        if len(piece) >= _SHORTEST_SECRET:
            text = text.replace(piece, "…")
    return text


def _after_host(url: str) -> str:
    parts = urlsplit(url)
    return "?".join(filter(None, [parts.path.removeprefix("/"), parts.query]))
