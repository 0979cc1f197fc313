"""An endpoint's signing secrets."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from pydantic import TypeAdapter

from tillproof.infra import signatures
from tillproof.infra.secrets import decrypt, encrypt
from tillproof.webhooks.models import Webhook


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
    webhook.old_secret_expires_at = now + signatures.OVERLAP
    old = [_Secret(current.text, webhook.old_secret_expires_at), *older]
    return _seal_new(webhook, beside=old[: signatures.MAX_OLD_SECRETS])


def headers(webhook: Webhook, message_id: UUID, body: bytes, now: datetime) -> dict[str, str]:
    secrets = [it.text for it in _in_use(webhook, now)]
    return signatures.headers(secrets, str(message_id), body, now)


def _in_use(webhook: Webhook, now: datetime) -> list[_Secret]:
    """Newest first."""
    plain = decrypt(webhook.sealed_secrets, organisation_id=webhook.organisation_id)
    return [it for it in _SECRETS.validate_json(plain) if not it.expires_at or it.expires_at > now]


def _seal_new(webhook: Webhook, *, beside: list[_Secret]) -> str:
    secret = signatures.new_secret()
    plain = _SECRETS.dump_json([_Secret(secret), *beside])
    webhook.sealed_secrets = encrypt(plain, organisation_id=webhook.organisation_id)
    return secret
