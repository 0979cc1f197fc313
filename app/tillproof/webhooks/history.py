"""The delivery log, and what users send from it: test events and resends."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, delete, func, select, text, update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.infra import rate_limits
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.infra.paging import Page, newest_first
from tillproof.infra.settings import settings
from tillproof.infra.tables import among, get_or_404
from tillproof.webhooks import outbox
from tillproof.webhooks.models import Delivery, DeliveryStatus, EventType, Try, Webhook
from tillproof.webhooks.schemas import DeliveryOut, DeliveryQuery, TryOut

KEPT_FOR = timedelta(days=30)
_SENDS_BY_HAND = "30/minute"
_WITH_OLD_DELIVERIES = text("SELECT cross_tenant.organisations_with_old_deliveries(:kept_for)")


class WebhookDisabled(ServiceError):
    code, status = "webhook_disabled", 409


@contextmanager
def reading(caller: Caller) -> Iterator[Session]:
    """A session that sees one moment, so that a delivery, its tries and its endpoint agree."""
    with caller.session() as session:
        session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        yield session


def list_deliveries(session: Session, webhook_id: UUID, asked: DeliveryQuery) -> Page[DeliveryOut]:
    webhook = get_or_404(session, Webhook, webhook_id)
    query = select(Delivery).filter_by(webhook_id=webhook.id)
    if asked.status:
        query = query.filter_by(status=asked.status)
    deliveries, cursor = newest_first(session, Delivery, query, asked)
    return Page(data=_shown(session, webhook, deliveries), next_cursor=cursor)


def get_delivery(session: Session, webhook_id: UUID, delivery_id: UUID) -> DeliveryOut:
    webhook = get_or_404(session, Webhook, webhook_id)
    return _shown(session, webhook, [_delivery(session, webhook, delivery_id)])[0]


def count_deliveries(session: Session, webhook_id: UUID) -> Counter[DeliveryStatus]:
    query = select(Delivery.status, func.count()).filter_by(webhook_id=webhook_id)
    return Counter(dict(session.execute(query.group_by(Delivery.status)).all()))


def send_test(session: Session, webhook_id: UUID) -> DeliveryOut:
    """Owe one endpoint a `webhook.test`, whatever types it takes."""
    webhook = get_or_404(session, Webhook, webhook_id, lock=True)
    _admit(webhook)
    webhook.paused_until = None
    data = {"webhook_id": webhook.id, "url": page_of(webhook)}
    summary = "This is a test event from Tillproof."
    delivery = outbox.owe(
        session, webhook, EventType.TEST, data, summary=summary, at=datetime.now(UTC)
    )
    audit.record(session, "webhook.tested", webhook.abridged_url)
    return _shown(session, webhook, [delivery])[0]


def resend(session: Session, webhook_id: UUID, delivery_id: UUID) -> DeliveryOut:
    """Send a delivery again, whatever its status, under the same `webhook-id`."""
    webhook = get_or_404(session, Webhook, webhook_id, lock=True)
    delivery = _delivery(session, webhook, delivery_id)
    _admit(webhook)
    start_afresh(session, webhook, Delivery.id == delivery.id)
    audit.record(session, "webhook.resent", webhook.abridged_url, delivery=delivery.id)
    return _shown(session, webhook, [delivery])[0]


def resend_failed(session: Session, webhook_id: UUID) -> int:
    webhook = get_or_404(session, Webhook, webhook_id, lock=True)
    _admit(webhook)
    if count := start_afresh(session, webhook, Delivery.status == DeliveryStatus.FAILED):
        audit.record(session, "webhook.resent", webhook.abridged_url, deliveries=count)
    return count


def start_afresh(session: Session, webhook: Webhook, which: ColumnElement[bool]) -> int:
    """Make some of a locked endpoint's deliveries due now, with all their retries ahead."""
    webhook.paused_until = None
    restart = (
        update(Delivery)
        .where(Delivery.webhook_id == webhook.id, which)
        .values(status=DeliveryStatus.PENDING, due_at=func.now(), failures=0, failing_since=None)
    )
    return len(session.scalars(restart.returning(Delivery.id)).all())


def page_of(webhook: Webhook) -> str:
    return f"{settings().public_url}/settings/webhooks/{webhook.id}"


def prune() -> None:
    """Forget every organisation's old deliveries, except those still being tried."""
    with shared_session() as session:
        organisation_ids = session.scalars(_WITH_OLD_DELIVERIES, {"kept_for": KEPT_FOR}).all()
    for organisation_id in organisation_ids:
        old = select(Delivery.id).where(
            Delivery.organisation_id == organisation_id,
            Delivery.created_at < func.now() - KEPT_FOR,
            Delivery.due_at.is_(None),
        )
        with tenant_session(organisation_id) as session:
            unlocked = old.with_for_update(skip_locked=True)
            session.execute(delete(Delivery).where(among(Delivery.id, unlocked)))


def _admit(webhook: Webhook) -> None:
    if not webhook.enabled:
        raise WebhookDisabled("This endpoint is disabled. Enable it first.")
    rate_limits.spend("test events and resends", str(webhook.organisation_id), _SENDS_BY_HAND)


def _delivery(session: Session, webhook: Webhook, delivery_id: UUID) -> Delivery:
    if delivery := session.scalar(
        select(Delivery).filter_by(webhook_id=webhook.id, id=delivery_id)
    ):
        return delivery
    raise NotFound("delivery")


def _shown(session: Session, webhook: Webhook, deliveries: Sequence[Delivery]) -> list[DeliveryOut]:
    tries: defaultdict[UUID, list[TryOut]] = defaultdict(list)
    query = select(Try).where(Try.delivery_id.in_([it.id for it in deliveries]))
    for row in session.scalars(query.order_by(Try.created_at)):
        tries[row.delivery_id].append(TryOut.model_validate(row))
    stored = DeliveryOut.model_fields.keys() - {"next_try_at", "tries"}
    return [
        DeliveryOut(
            **{field: getattr(delivery, field) for field in stored},
            next_try_at=_next_try_at(webhook, delivery),
            tries=tries[delivery.id],
        )
        for delivery in deliveries
    ]


def _next_try_at(webhook: Webhook, delivery: Delivery) -> datetime | None:
    if not (webhook.enabled and delivery.due_at):
        return None
    return max(delivery.due_at, webhook.paused_until or delivery.due_at)
