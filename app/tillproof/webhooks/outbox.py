"""Events are written with the change that causes them, and the scheduler sends them."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.infra.database import tenant_of
from tillproof.webhooks import slack
from tillproof.webhooks.models import Delivery, EventType, Format, Webhook
from tillproof.webhooks.text import one_line

__all__ = ["EventType", "announce", "owe", "payload_of", "takers"]

_SUMMARY_CHARACTERS = 600


def announce(session: Session, kind: EventType, data: Mapping[str, Any], *, summary: str) -> None:
    """Owe an event to each endpoint that takes it. It is sent only if the transaction commits.

    `data` is JSON, with a `url` for people to open. `summary` is one plain sentence, for Slack.
    """
    now = datetime.now(UTC)
    for webhook in takers(session, kind):
        owe(session, webhook, kind, data, summary=summary, at=now)


def takers(session: Session, kind: EventType) -> list[Webhook]:
    """The endpoints that take `kind`, disabled or not. None can go until the transaction ends."""
    query = select(Webhook).filter_by(organisation_id=tenant_of(session))
    webhooks = session.scalars(query.with_for_update(read=True, key_share=True))
    return [it for it in webhooks if it.events is None or kind in it.events]


def owe(
    session: Session,
    webhook: Webhook,
    kind: EventType,
    data: Mapping[str, Any],
    *,
    summary: str,
    at: datetime,
) -> Delivery:
    delivery = Delivery(
        organisation_id=webhook.organisation_id,
        webhook_id=webhook.id,
        type=kind,
        event=to_json({"type": kind, "timestamp": at, "data": dict(data)}).decode(),
        summary=one_line(summary, _SUMMARY_CHARACTERS),
        due_at=func.now(),
    )
    delivery.payload = payload_of(delivery, webhook.format)
    session.add(delivery)
    session.flush()
    return delivery


def payload_of(delivery: Delivery, shape: Format) -> str:
    if shape is Format.SLACK:
        return to_json(slack.message(json.loads(delivery.event), delivery.summary)).decode()
    return delivery.event
