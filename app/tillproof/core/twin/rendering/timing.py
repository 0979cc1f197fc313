"""The current shapes of schedules, test clocks and events."""

from tillproof.core.twin.account import by_id
from tillproof.core.twin.packing import unpack
from tillproof.core.twin.plan_records import Phase, Schedule
from tillproof.core.twin.records import Clock, Event
from tillproof.core.twin.rendering.view import Json, View, invoice_settings, nulls, shape
from tillproof.core.twin.versions import CURRENT_VERSION

_CLOCK_LIFE_SECONDS = 30 * 86_400
_PHASE_NULLS = """application_fee_percent billing_thresholds collection_method
    default_payment_method invoice_settings on_behalf_of transfer_data"""


@shape("application customer_account")
def schedule(view: View, record: Schedule) -> Json:
    held = by_id(view.account.subscriptions, record.subscription)
    current, released = record.phases[record.current], record.status == "released"
    dates = {"end_date": current.end, "start_date": current.start}
    currency = view.account.price_of(held).currency
    return {
        "billing_mode": {"flexible": None, "type": "flexible"},
        "canceled_at": record.closed_as("canceled"),
        "completed_at": record.closed_as("completed"),
        "created": record.created,
        "current_phase": dates if record.status == "active" else None,
        "customer": record.customer,
        "default_settings": {
            "billing_cycle_anchor": "automatic",
            "collection_method": held.collection_method,
            "default_payment_method": held.card,
            "invoice_settings": {"days_until_due": held.days_until_due, **invoice_settings()},
            **nulls("application_fee_percent billing_thresholds description on_behalf_of"),
            "transfer_data": None,
        },
        "end_behavior": record.end_behavior,
        "livemode": False,
        "metadata": record.metadata,
        "pause_schedules": [],
        "phases": [_phase(phase, currency) for phase in record.phases],
        "released_at": record.closed_as("released"),
        "released_subscription": held.id if released else None,
        "status": record.status,
        "subscription": None if released else held.id,
        "test_clock": view.account.clock_of(record.customer),
    }


def _phase(phase: Phase, currency: str) -> Json:
    return {
        **nulls(_PHASE_NULLS),
        "add_invoice_items": [],
        "billing_cycle_anchor": phase.billing_cycle_anchor,
        "currency": currency,
        "default_tax_rates": [],
        "description": phase.description,
        "discounts": [],
        "end_date": phase.end,
        "items": [
            {
                **it.model_dump(),
                "billing_thresholds": None,
                "discounts": [],
                "metadata": {},
                "plan": it.price,
                "tax_rates": [],
            }
            for it in phase.items
        ],
        "metadata": phase.metadata,
        "proration_behavior": phase.proration_behavior,
        "start_date": phase.start,
        "trial_end": phase.trial_end,
    }


@shape()
def clock(_: View, record: Clock) -> Json:
    return {
        "created": record.created,
        "deletes_after": record.created + _CLOCK_LIFE_SECONDS,
        "frozen_time": record.frozen_time,
        "livemode": False,
        "name": record.name,
        "status": "ready",
        "status_details": {},
    }


@shape()
def event(_: View, record: Event) -> Json:
    return {
        "api_version": CURRENT_VERSION,
        "created": record.created,
        "data": unpack(record.packed_data),
        "livemode": False,
        "pending_webhooks": 0,
        "request": {"id": record.request_id, "idempotency_key": record.key},
        "type": record.type,
    }
