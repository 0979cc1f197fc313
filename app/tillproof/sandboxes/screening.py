"""A sandbox call that carries a live Stripe key. It is neither run nor recorded."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from tillproof.core import twin
from tillproof.infra import live_keys

_MAX_NAMES = 10
# Our own ids and emails, which are too long to guess: nobody else can get a run stopped by them.
_TELLING = re.compile(
    r"\b(?:(?:cus|pi|ch|sub|in)_[A-Za-z0-9]{14,24}|[a-z]{1,20}\.[a-z]{1,20}\.\d{8}@example\.com)\b"
)
_REFUSED = (
    "This call carries a live Stripe key, and was refused. The key was not stored. This is a "
    "Tillproof sandbox: use the key that came with the conversation, or a fixed sandbox key, and "
    "take the live one out of the test environment."
)


def carries_live_key(api_key: str, request: twin.Request, headers: Iterable[str]) -> bool:
    return live_keys.holds_one(
        api_key, request.path, request.query, request.body, request.idempotency_key, *headers
    )


def names_in(request: twin.Request) -> list[str]:
    """What ties the call to a sandbox when its key does not."""
    text = " ".join([request.path, unquote(request.query), unquote(request.body)])
    return list(dict.fromkeys(_TELLING.findall(text)))[:_MAX_NAMES]


def refusal(api_key: str, request: twin.Request, *, tied: bool) -> twin.Response:
    status = 401 if live_keys.holds_one(api_key) else 400
    message = f"{_REFUSED} The test has been stopped." if tied else _REFUSED
    return twin.error_response(status, message, request_id=request.id)
