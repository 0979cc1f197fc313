"""The secret that signs the requests to an agent and its hooks, as Standard Webhooks sets out.

It is sealed as text: the newest secret, then each earlier one as `secret@expiry`.
"""

import base64
import hmac
import secrets
from datetime import datetime, timedelta

_PREFIX = "whsec_"
_OVERLAP = timedelta(hours=24)
# More than one, so that a rotation sent twice does not retire the secret that is in use.
_MAX_OLD_SECRETS = 10


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def rotated(kept: str, new: str, now: datetime) -> str:
    """`new`, with the secrets in `kept`, which go on signing for 24 hours at most."""
    expiry = int((now + _OVERLAP).timestamp())
    old = [f"{secret}@{until or expiry}" for secret, until in _in_use(kept, now)]
    return " ".join([new, *old[:_MAX_OLD_SECRETS]])


def headers(kept: str, message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = int(now.timestamp())
    content = f"{message_id}.{timestamp}.".encode() + body
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": " ".join(_sign(secret, content) for secret, _ in _in_use(kept, now)),
    }


def _sign(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    return f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}"


def _in_use(kept: str, now: datetime) -> list[tuple[str, str]]:
    parts = (it.partition("@") for it in kept.split())
    return [(it, until) for it, _, until in parts if not until or int(until) > now.timestamp()]
