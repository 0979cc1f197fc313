"""Signing what we send, as the Standard Webhooks specification sets out."""

import base64
import hmac
from collections.abc import Iterable
from datetime import datetime, timedelta
from secrets import token_bytes

OVERLAP = timedelta(hours=24)
"""How long a secret goes on signing after it has been replaced."""
MAX_OLD_SECRETS = 10
"""More than one, so that a rotation sent twice does not retire the secret that is in use."""
_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + base64.b64encode(token_bytes(32)).decode()


def headers(secrets: Iterable[str], message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = int(now.timestamp())
    content = f"{message_id}.{timestamp}.".encode() + body
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": " ".join(_sign(secret, content) for secret in secrets),
    }


def _sign(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    return f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}"
