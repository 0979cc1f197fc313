from datetime import UTC, datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from tillproof.infra.addresses import AddressPolicy, check_url
from tillproof.infra.fields import Input, Label, Output
from tillproof.infra.paging import Paging
from tillproof.infra.settings import settings
from tillproof.webhooks.models import DeliveryStatus, DisabledReason, EventType, Format


def _callable_url(url: str) -> str:
    if "…" in url:
        raise ValueError("This is the abridged URL. Give the whole one, or leave it out.")
    check_url(url, AddressPolicy(settings().allowed_networks))
    return url


def _some_events(events: list[EventType]) -> list[EventType]:
    if not events:
        raise ValueError("Choose at least one event")
    return [kind for kind in EventType if kind in events]


Url = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_callable_url)
]
Events = Annotated[list[EventType], Field(max_length=50), AfterValidator(_some_events)]


class NewWebhook(Input):
    url: Url
    """Stored encrypted, and only ever shown abridged."""
    description: Label | None = None
    events: Events | None = None
    """The types to send. Null sends all, including any that are added later."""
    format: Format = Format.STANDARD
    """`slack` sends the body that a Slack incoming webhook takes."""


class WebhookChanges(Input):
    """Only the fields that are given change."""

    url: Url | None = None
    description: Label | None = None
    events: Events | None = None
    format: Format | None = None
    enabled: Annotated[bool, Field(strict=True)] | None = None
    """Events are held while this is false, and sent once it is true again."""

    @field_validator("url", "format", "enabled")
    @classmethod
    def _not_null(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("Cannot be null. Leave it out to keep it as it is")
        return value


class WebhookOut(Output):
    id: UUID
    url: str
    """Abridged, since a URL may be a secret."""
    description: str | None
    events: list[EventType] | None
    format: Format
    enabled: bool
    disabled_reason: DisabledReason | None
    """`gone` after a 410, and `failing` after three days without a success."""
    failing_since: datetime | None
    """The first failed try since the last success."""
    last_tried_at: datetime | None
    old_secret_expires_at: datetime | None
    """When the secret that was last replaced stops signing. Null once it has."""
    created_at: datetime

    @field_validator("old_secret_expires_at")
    @classmethod
    def _still_to_come(cls, moment: datetime | None) -> datetime | None:
        return moment if moment and moment > datetime.now(UTC) else None


class WebhookWithSecret(WebhookOut):
    secret: str
    """Verifies our signatures (`whsec_…`). It is not shown again."""


class TryOut(Output):
    created_at: datetime
    succeeded: bool
    response_status: int | None
    duration_ms: int
    excerpt: str | None
    """The start of the response's body."""
    error: str | None
    """Why there was no response."""


class DeliveryOut(Output):
    id: UUID
    """Sent as `webhook-id`, on every try and resend."""
    webhook_id: UUID
    type: EventType
    summary: str
    status: DeliveryStatus
    """`failed` once the retries are used up."""
    payload: str
    """The exact body of the latest try, or of the first while there has been none."""
    next_try_at: datetime | None
    """Null unless it is pending and the endpoint is enabled."""
    tries: list[TryOut]
    """Oldest first."""
    created_at: datetime


class DeliveryQuery(Paging, Input):
    status: DeliveryStatus | None = None


class Resent(Output):
    resent: int
