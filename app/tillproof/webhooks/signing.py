"""An endpoint's secrets, and the signatures of the Standard Webhooks specification."""

import base64
import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from pydantic import TypeAdapter

from tillproof.infra.secrets import decrypt, encrypt
from tillproof.webhooks.models import Webhook

_PREFIX = "whsec_"
_OVERLAP = timedelta(hours=24)
# More than one, so that a rotation sent twice does not retire the secret that is in use.
_MAX_OLD_SECRETS = 10


@dataclass(frozen=True)
class _Secret:
    text: str
    expires_at: datetime | None = None


_SECRETS = TypeAdapter(list[_Secret])


def first_secret(webhook: Webhook) -> str:
    return _seal_new(webhook, beside=[])


def rotate(webhook: Webhook, now: datetime) -> str:
    """Give the endpoint a new secret. The one that it replaces also signs for 24 hours."""
    current, *older = _in_use(webhook, now)
    webhook.old_secret_expires_at = now + _OVERLAP
    old = [_Secret(current.text, webhook.old_secret_expires_at), *older]
    return _seal_new(webhook, beside=old[:_MAX_OLD_SECRETS])


def headers(webhook: Webhook, message_id: UUID, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = int(now.timestamp())
    content = f"{message_id}.{timestamp}.".encode() + body
    return {
        "webhook-id": str(message_id),
        "webhook-timestamp": str(timestamp),
        "webhook-signature": " ".join(_sign(it.text, content) for it in _in_use(webhook, now)),
    }


def _sign(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    return f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}"


def _in_use(webhook: Webhook, now: datetime) -> list[_Secret]:
    """Newest first."""
    plain = decrypt(webhook.sealed_secrets, organisation_id=webhook.organisation_id)
    return [it for it in _SECRETS.validate_json(plain) if not it.expires_at or it.expires_at > now]


def _seal_new(webhook: Webhook, *, beside: list[_Secret]) -> str:
    secret = _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    plain = _SECRETS.dump_json([_Secret(secret), *beside])
    webhook.sealed_secrets = encrypt(plain, organisation_id=webhook.organisation_id)
    return secret
