"""An organisation's endpoints."""

from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.tables import get_or_404
from tillproof.webhooks import history, signing, urls
from tillproof.webhooks.models import Delivery, DeliveryStatus, DisabledReason, Webhook
from tillproof.webhooks.schemas import NewWebhook, WebhookChanges, WebhookOut, WebhookWithSecret

MAX_WEBHOOKS = 20


class TooManyWebhooks(ServiceError):
    code, status = "too_many_webhooks", 409


def create_webhook(session: Session, new: NewWebhook) -> WebhookWithSecret:
    organisation_id = tenant_of(session)
    # Creations take turns, so that two cannot both take the last place.
    session.execute(
        select(func.pg_advisory_xact_lock(func.hashtext(f"webhooks:{organisation_id}")))
    )
    count = select(func.count()).where(Webhook.organisation_id == organisation_id)
    if session.scalars(count).one() >= MAX_WEBHOOKS:
        raise TooManyWebhooks(
            f"An organisation can have {MAX_WEBHOOKS} endpoints. Delete one to add another."
        )
    webhook = Webhook(organisation_id=organisation_id, **new.model_dump(exclude={"url"}))
    urls.store(webhook, new.url)
    secret = signing.first_secret(webhook)
    session.add(webhook)
    session.flush()
    audit.record(session, "webhook.created", webhook.abridged_url, **_settings_of(webhook))
    return _with_secret(webhook, secret)


def get_webhook(session: Session, webhook_id: UUID) -> WebhookOut:
    return _shown(get_or_404(session, Webhook, webhook_id))


def list_webhooks(session: Session, paging: Paging) -> Page[WebhookOut]:
    webhooks, cursor = newest_first(session, Webhook, select(Webhook), paging)
    return Page(data=[_shown(it) for it in webhooks], next_cursor=cursor)


def change_webhook(session: Session, webhook_id: UUID, changes: WebhookChanges) -> WebhookOut:
    """Enabling an endpoint, or changing its URL or format, tries what is pending at once."""
    webhook = get_or_404(session, Webhook, webhook_id, lock=True)
    before = _settings_of(webhook)
    for name, value in changes.model_dump(exclude_unset=True, exclude={"url", "enabled"}).items():
        setattr(webhook, name, value)
    changed = {name: it for name, it in _settings_of(webhook).items() if it != before[name]}
    if changes.url:
        changed["old_url"] = webhook.abridged_url
        urls.store(webhook, changes.url)
    if changed:
        audit.record(session, "webhook.changed", webhook.abridged_url, **changed)
    enabling = changes.enabled and not webhook.enabled
    if enabling:
        webhook.disabled_reason = None
        audit.record(session, "webhook.enabled", webhook.abridged_url)
    elif changes.enabled is False and webhook.enabled:
        disable(session, webhook, DisabledReason.BY_REQUEST)
    if enabling or changes.url or "format" in changed:
        webhook.failing_since = None
        history.start_afresh(session, webhook, Delivery.status == DeliveryStatus.PENDING)
    return _shown(webhook)


def disable(session: Session, webhook: Webhook, reason: DisabledReason) -> None:
    webhook.disabled_reason = reason
    audit.record(session, "webhook.disabled", webhook.abridged_url, reason=reason)


def rotate_secret(session: Session, webhook_id: UUID) -> WebhookWithSecret:
    webhook = get_or_404(session, Webhook, webhook_id, lock=True)
    secret = signing.rotate(webhook, datetime.now(UTC))
    audit.record(session, "webhook.secret_rotated", webhook.abridged_url)
    return _with_secret(webhook, secret)


def delete_webhook(session: Session, webhook_id: UUID) -> None:
    """Remove an endpoint with its deliveries, sent or not."""
    webhook = get_or_404(session, Webhook, webhook_id, lock=True)
    audit.record(session, "webhook.deleted", webhook.abridged_url)
    session.delete(webhook)


def _settings_of(webhook: Webhook) -> dict[str, str]:
    return {
        "description": webhook.description or "none",
        "events": ", ".join(webhook.events or ["all"]),
        "format": webhook.format,
    }


def _shown(webhook: Webhook) -> WebhookOut:
    stored = {field: getattr(webhook, field) for field in WebhookOut.model_fields.keys() - {"url"}}
    return WebhookOut(**stored, url=webhook.abridged_url)


def _with_secret(webhook: Webhook, secret: str) -> WebhookWithSecret:
    return WebhookWithSecret(**dict(_shown(webhook)), secret=secret)
