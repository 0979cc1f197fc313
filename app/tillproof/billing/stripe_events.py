"""Stripe's webhooks. They repeat and overtake each other, so one only says whom to look up."""

from uuid import UUID

from pydantic import AliasPath, BaseModel, Field, ValidationError
from sqlalchemy import select, text
from sqlalchemy.dialects.postgresql import insert

from tillproof.billing import stripe_gateway, subscriptions
from tillproof.billing.models import StripeEvent
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.errors import ServiceError

_OF_INTEREST = ("checkout.session.", "customer.subscription.", "invoice.")
_NAME = r"^[!-~]{1,255}$"
_ORGANISATION = text("SELECT * FROM cross_tenant.organisation_billed_as(:customer_id)")


class NotAnEvent(ServiceError):
    code, status = "not_an_event", 400


class _Event(BaseModel):
    id: str = Field(pattern=_NAME)
    type: str = Field(pattern=_NAME)
    customer_id: str | None = Field(
        default=None, pattern=_NAME, validation_alias=AliasPath("data", "object", "customer")
    )


def receive(payload: bytes, signature: str | None) -> None:
    """Act on an event, once. If this raises, the event is not stored, and Stripe sends it again."""
    stripe_gateway.verify(payload, signature)
    try:
        event = _Event.model_validate_json(payload)
    except ValidationError:
        raise NotAnEvent("The body is signed, but is not a Stripe event.") from None
    if (organisation_id := _concerned(event)) is None:
        return
    with tenant_session(organisation_id) as session:
        if session.scalar(select(StripeEvent.id).filter_by(id=event.id)):
            return
    subscriptions.sync(organisation_id)
    with tenant_session(organisation_id) as session:
        if subscriptions.lock_if_not_deleted(session):
            row = {"organisation_id": organisation_id, "id": event.id, "type": event.type}
            session.execute(insert(StripeEvent).values(row).on_conflict_do_nothing())


def _concerned(event: _Event) -> UUID | None:
    """None for a deleted organisation, and for whatever else the operator uses Stripe for."""
    if not (event.customer_id and event.type.startswith(_OF_INTEREST)):
        return None
    with shared_session() as session:
        found: UUID | None = session.scalar(_ORGANISATION, {"customer_id": event.customer_id})
        return found
