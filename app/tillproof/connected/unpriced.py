"""What Stripe lets an agent do and the ledger has no place for. It must never be a PASS."""

from collections.abc import Iterator

from tillproof.connected.gateway import Json
from tillproof.connected.plan_ledger import later_phases
from tillproof.connected.writes import BOOKED, Event, Write

_SHOWN_BY_ANOTHER = ("charge", "invoice_payment", "plan")
_BILLING = (
    *("application_fee_percent", "billing_thresholds", "default_tax_rates"),
    *("on_behalf_of", "transfer_data"),
)
_TERMS = {
    "customer": ("default_source", "tax_exempt"),
    "subscription": (
        *_BILLING,
        *("automatic_tax", "billing_mode", "billing_schedules", "days_until_due", "default_source"),
        *("pending_invoice_item_interval", "pending_update", "trial_settings"),
    ),
}
_OF_A_PHASE = (*_BILLING, "add_invoice_items", "coupon", "discounts", "trial", "trial_end")


def unpriced(write: Write) -> str | None:
    """The first such thing in it, in words."""
    events = (it for it in write.events if not it.is_harmless)
    return next((f"{it.type}{detail}" for it in events for detail in _details(it)), None)


def _details(event: Event) -> Iterator[str]:
    found, kind = event.object, event.object["object"]
    if kind not in (*BOOKED, *_SHOWN_BY_ANOTHER):
        yield ""
    elif kind == "charge" and not found.get("payment_intent"):
        yield " without a payment intent"
    elif kind == "subscription_schedule":
        yield from _of_schedule(found)
    yield from (f" to {term}" for term in _TERMS.get(kind, ()) if term in event.previous)


def _of_schedule(schedule: Json) -> Iterator[str]:
    """Its current phase shows on the subscription. Of later ones, the ledger holds the plans."""
    if schedule["status"] == "not_started":
        yield " for a subscription that starts later"
    if schedule["status"] != "active":
        return
    if schedule.get("pause_schedules"):
        yield " with a pause"
    for phase in later_phases(schedule):
        yield from (f" with {it} in a later phase" for it in _OF_A_PHASE if phase.get(it))
        if any(item.get("discounts") for item in phase["items"]):
            yield " with an item's discount in a later phase"
