from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Document, Entity, belongs_to

SUCCESSES = range(200, 300)


class EventType(StrEnum):
    RUN_COMPLETED = "run.completed"
    RUN_AMENDED = "run.amended"
    USAGE_WARNING = "usage.warning"
    USAGE_LIMIT_REACHED = "usage.limit_reached"
    TEST = "webhook.test"


class Format(StrEnum):
    STANDARD = "standard"
    SLACK = "slack"


class DisabledReason(StrEnum):
    BY_REQUEST = "by_request"
    GONE = "gone"
    FAILING = "failing"


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Webhook(Entity):
    """An endpoint. Whoever changes its deliveries locks this row first."""

    __tablename__ = "webhooks"
    __table_args__ = (UniqueConstraint("organisation_id", "id"),)

    sealed_url: Mapped[bytes]
    abridged_url: Mapped[str]
    description: Mapped[str | None]
    # None takes every type, those of later releases too.
    events: Mapped[list[EventType] | None] = mapped_column(Document(list[EventType]))
    format: Mapped[Format]
    sealed_secrets: Mapped[bytes]
    old_secret_expires_at: Mapped[datetime | None]
    disabled_reason: Mapped[DisabledReason | None]
    # The first failure since the last success.
    failing_since: Mapped[datetime | None]
    last_tried_at: Mapped[datetime | None]
    # Whether the last try held its thread for long.
    slow: Mapped[bool] = mapped_column(server_default="false")
    # Set when the receiver answers 429 with a Retry-After.
    paused_until: Mapped[datetime | None]
    # The lease is on the endpoint, so that it has one request at a time from all schedulers.
    lease_token: Mapped[UUID | None]
    lease_expires_at: Mapped[datetime | None]

    @property
    def enabled(self) -> bool:
        return self.disabled_reason is None


class Delivery(Entity):
    """One event, owed to one endpoint. Its id is the `webhook-id` of every try."""

    __tablename__ = "webhook_deliveries"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        belongs_to("webhooks", "webhook_id"),
        Index(None, "webhook_id", "created_at", "id"),
        Index(None, "created_at"),
        Index("webhook_deliveries_due_idx", "due_at", postgresql_where=text("due_at IS NOT NULL")),
    )

    webhook_id: Mapped[UUID]
    type: Mapped[EventType]
    # In the standard format, from which the payload is made again if the endpoint's changes.
    event: Mapped[str]
    summary: Mapped[str]
    payload: Mapped[str]
    status: Mapped[DeliveryStatus] = mapped_column(server_default=DeliveryStatus.PENDING.value)
    # None unless pending, and while it is held for a disabled endpoint.
    due_at: Mapped[datetime | None]
    # These two start afresh with each resend.
    failures: Mapped[int] = mapped_column(server_default="0")
    failing_since: Mapped[datetime | None]


class Try(Entity):
    __tablename__ = "webhook_tries"
    __table_args__ = (
        belongs_to("webhook_deliveries", "delivery_id"),
        Index(None, "delivery_id", "created_at"),
    )

    delivery_id: Mapped[UUID]
    response_status: Mapped[int | None]
    duration_ms: Mapped[int]
    excerpt: Mapped[str | None]
    error: Mapped[str | None]

    @property
    def succeeded(self) -> bool:
        return self.response_status in SUCCESSES
