"""The two transactions around a request: claiming a delivery, and recording what came of it.

A scheduler that dies between them leaves the delivery due, so it is sent again when the lease ends.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from uuid import UUID, uuid4

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from tillproof.infra.tables import among
from tillproof.webhooks import notices, outbox, retries, service
from tillproof.webhooks.models import Delivery, DeliveryStatus, DisabledReason, Try, Webhook
from tillproof.webhooks.sending import TIMEOUT_SECONDS, Outcome

_LEASE = timedelta(seconds=TIMEOUT_SECONDS + 10)
_SLOW_SECONDS = 2
_TRIES_KEPT = 50


@dataclass(frozen=True)
class Claim:
    """The two rows as they stood when they were claimed."""

    webhook: Webhook
    delivery: Delivery


def claim(session: Session, webhook_id: UUID) -> Claim | None:
    """Lease an endpoint, if it is free, for its next due delivery."""
    busy = func.greatest(Webhook.lease_expires_at, Webhook.paused_until) > func.now()
    free = select(Webhook).where(Webhook.id == webhook_id, busy.is_not(True))
    if not (webhook := session.scalar(free.with_for_update(key_share=True, skip_locked=True))):
        return None
    due = (Delivery.webhook_id == webhook_id, Delivery.due_at <= func.now())
    if not webhook.enabled:
        # Held here, under the lock that enabling takes, so that none can be left behind.
        session.execute(update(Delivery).where(*due).values(due_at=None))
        return None
    # A new event does not wait behind retries.
    order = (Delivery.failures > 0, Delivery.due_at, Delivery.created_at)
    if not (delivery := session.scalar(select(Delivery).where(*due).order_by(*order).limit(1))):
        return None
    webhook.lease_token, webhook.lease_expires_at = uuid4(), _now(session) + _LEASE
    delivery.payload = outbox.payload_of(delivery, webhook.format)
    return Claim(webhook, delivery)


def record(session: Session, claimed: Claim, outcome: Outcome) -> None:
    """Log the try and, unless the lease has passed to another, decide what happens next."""
    webhook = session.get(Webhook, claimed.webhook.id, with_for_update={"key_share": True})
    if not (webhook and (delivery := session.get(Delivery, claimed.delivery.id))):
        return
    _log(session, delivery, outcome)
    if webhook.lease_token != claimed.webhook.lease_token:
        return
    now = _now(session)
    webhook.lease_token = webhook.lease_expires_at = None
    webhook.last_tried_at, webhook.slow = now, outcome.seconds > _SLOW_SECONDS
    if delivery.due_at != claimed.delivery.due_at:
        # It was resent meanwhile, or its endpoint was changed, and that try is still owed.
        return
    if outcome.succeeded:
        delivery.status, delivery.due_at = DeliveryStatus.DELIVERED, None
        webhook.failing_since = None
    elif (reason := _count_failure(webhook, delivery, outcome, now)) and webhook.enabled:
        service.disable(session, webhook, reason)
        notices.tell_owners(session, webhook, reason)


def _count_failure(
    webhook: Webhook, delivery: Delivery, outcome: Outcome, now: datetime
) -> DisabledReason | None:
    """Schedule the retry or give up. Returns why the endpoint should be disabled, if it should."""
    webhook.failing_since = webhook.failing_since or now
    delivery.failing_since = delivery.failing_since or now
    delivery.failures += 1
    if outcome.status == HTTPStatus.GONE:
        return DisabledReason.GONE
    if outcome.status == HTTPStatus.TOO_MANY_REQUESTS and outcome.retry_after:
        webhook.paused_until = now + outcome.retry_after
    if wait := retries.wait_after(delivery.failures, at_least=outcome.retry_after):
        delivery.due_at = now + wait
        return None
    delivery.status, delivery.due_at = DeliveryStatus.FAILED, None
    return DisabledReason.FAILING if webhook.failing_since <= delivery.failing_since else None


def _log(session: Session, delivery: Delivery, outcome: Outcome) -> None:
    earlier = select(Try.id).filter_by(delivery_id=delivery.id).order_by(Try.created_at.desc())
    session.execute(delete(Try).where(among(Try.id, earlier.offset(_TRIES_KEPT - 1))))
    session.add(
        Try(
            organisation_id=delivery.organisation_id,
            delivery_id=delivery.id,
            response_status=outcome.status,
            duration_ms=round(outcome.seconds * 1000),
            excerpt=outcome.excerpt,
            error=outcome.error,
        )
    )


def _now(session: Session) -> datetime:
    """The database's clock, which every scheduler shares."""
    now: datetime = session.scalars(select(func.clock_timestamp())).one()
    return now
