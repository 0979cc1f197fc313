from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.infra.fields import Input
from tillproof.infra.paging import Page, Paging
from tillproof.webhooks import history, service
from tillproof.webhooks.schemas import (
    DeliveryOut,
    DeliveryQuery,
    NewWebhook,
    Resent,
    WebhookChanges,
    WebhookOut,
    WebhookWithSecret,
)

router = APIRouter(prefix="/webhooks", tags=["Webhooks"])


class WebhookQuery(Paging, Input):
    pass


def _found(caller: KeyToConfigure, webhook_id: UUID) -> None:
    """As a dependency, this answers 404 before the body is checked."""
    with caller.session() as session:
        service.get_webhook(session, webhook_id)


@router.post("", status_code=201)
def create_webhook(caller: KeyToConfigure, new: NewWebhook) -> WebhookWithSecret:
    """Add an endpoint. Its events are `{type, timestamp, data}`, signed as Standard Webhooks."""
    with caller.session() as session:
        return service.create_webhook(session, new)


@router.get("")
def list_webhooks(caller: KeyToRead, query: Annotated[WebhookQuery, Query()]) -> Page[WebhookOut]:
    """The organisation's endpoints, newest first."""
    with caller.session() as session:
        return service.list_webhooks(session, query)


@router.get("/{webhook_id}")
def get_webhook(caller: KeyToRead, webhook_id: UUID) -> WebhookOut:
    with caller.session() as session:
        return service.get_webhook(session, webhook_id)


@router.patch("/{webhook_id}", dependencies=[Depends(_found)])
def change_webhook(caller: KeyToConfigure, webhook_id: UUID, changes: WebhookChanges) -> WebhookOut:
    """Change, disable or enable an endpoint. Enabling sends what was held meanwhile."""
    with caller.session() as session:
        return service.change_webhook(session, webhook_id, changes)


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(caller: KeyToConfigure, webhook_id: UUID) -> None:
    """Remove an endpoint with its deliveries, sent or not."""
    with caller.session() as session:
        service.delete_webhook(session, webhook_id)


@router.post("/{webhook_id}/test", status_code=202)
def send_test_event(caller: KeyToConfigure, webhook_id: UUID) -> DeliveryOut:
    """Send a `webhook.test` to this endpoint, whatever types it takes."""
    with caller.session() as session:
        return history.send_test(session, webhook_id)


@router.post("/{webhook_id}/rotate-secret")
def rotate_webhook_secret(caller: KeyToConfigure, webhook_id: UUID) -> WebhookWithSecret:
    """Make a new secret. For 24 hours, requests are signed with the old one too."""
    with caller.session() as session:
        return service.rotate_secret(session, webhook_id)


@router.get("/{webhook_id}/deliveries")
def list_deliveries(
    caller: KeyToRead, webhook_id: UUID, query: Annotated[DeliveryQuery, Query()]
) -> Page[DeliveryOut]:
    """The last 30 days of events, newest first, each with its tries."""
    with history.reading(caller) as session:
        return history.list_deliveries(session, webhook_id, query)


@router.get("/{webhook_id}/deliveries/{delivery_id}")
def get_delivery(caller: KeyToRead, webhook_id: UUID, delivery_id: UUID) -> DeliveryOut:
    with history.reading(caller) as session:
        return history.get_delivery(session, webhook_id, delivery_id)


@router.post("/{webhook_id}/deliveries/{delivery_id}/resend", status_code=202)
def resend_delivery(caller: KeyToConfigure, webhook_id: UUID, delivery_id: UUID) -> DeliveryOut:
    """Send an event again now, under the same `webhook-id`, with all its retries ahead."""
    with caller.session() as session:
        return history.resend(session, webhook_id, delivery_id)


@router.post("/{webhook_id}/resend-failed", status_code=202)
def resend_failed_deliveries(caller: KeyToConfigure, webhook_id: UUID) -> Resent:
    """Resend every delivery whose retries were used up."""
    with caller.session() as session:
        return Resent(resent=history.resend_failed(session, webhook_id))
