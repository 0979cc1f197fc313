"""Events, found by comparing the account before a change with the account after it."""

from collections.abc import Iterator, Mapping
from typing import Any

from tillproof.core.twin import kinds
from tillproof.core.twin.account import Account
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.kinds import Kind
from tillproof.core.twin.packing import pack
from tillproof.core.twin.records import Event, Record
from tillproof.core.twin.rendering.presenter import SHAPES
from tillproof.core.twin.rendering.view import Json, View

_SILENT = (
    "charge.created",
    "checkout.session.created",
    "checkout.session.updated",
    "invoiceitem.updated",
    "payment_intent.updated",
    "payment_method.created",
    "test_helpers.test_clock.updated",
)
"""Changes of which Stripe sends no event."""
_WATCHED: Mapping[str, Kind[Any]] = {
    "test_helpers.test_clock": kinds.CLOCK,
    "product": kinds.PRODUCT,
    "price": kinds.PRICE,
    "customer": kinds.CUSTOMER,
    "payment_method": kinds.CARD,
    "coupon": kinds.COUPON,
    "promotion_code": kinds.PROMOTION_CODE,
    "customer.subscription": kinds.SUBSCRIPTION,
    "subscription_schedule": kinds.SCHEDULE,
    "customer.discount": kinds.DISCOUNT,
    "invoiceitem": kinds.INVOICE_ITEM,
    "invoice": kinds.INVOICE,
    "payment_intent": kinds.PAYMENT_INTENT,
    "refund": kinds.REFUND,
    "charge": kinds.CHARGE,
    "charge.dispute": kinds.DISPUTE,
    "credit_note": kinds.CREDIT_NOTE,
    "checkout.session": kinds.CHECKOUT,
}
"""By the start of their events' types."""
_ON_STATUS = {
    "charge.succeeded": "succeeded",
    "charge.dispute.lost": "closed",
    "checkout.session.expired": "expired",
    "credit_note.void": "voided",
    "customer.subscription.canceled": "deleted",
    "customer.subscription.paused": "paused",
    "invoice.paid": "paid payment_succeeded",
    "invoice.uncollectible": "marked_uncollectible",
    "invoice.void": "voided",
    "payment_intent.succeeded": "succeeded",
    "refund.failed": "failed",
    "subscription_schedule.canceled": "canceled",
    "subscription_schedule.completed": "completed",
    "subscription_schedule.released": "released",
}
_SETTLING_SECONDS = 120


def record_events(before: Account, after: Account, now: int, cause: Incoming | None) -> None:
    """Add to `after` the events of whatever has changed. Time passing is no cause."""
    views = [View(account, now, SHAPES) for account in (before, after)]
    touched = _touched(before, after)
    for family, kind in _WATCHED.items():
        old, new = ({it.id: it for it in kind.records(account)} for account in (before, after))
        for record_id in old | new:
            records = old.get(record_id), new.get(record_id)
            if record_id not in touched and _same(*records):
                continue
            was, is_now = (
                it and view.render(kind, it) for view, it in zip(views, records, strict=True)
            )
            for name, data in _events(family, was, is_now):
                if (event_type := f"{family}.{name}") not in _SILENT:
                    event = Event(
                        id=after.new_id("evt"), created=now, type=event_type, packed_data=pack(data)
                    )
                    if cause:
                        event.request_id, event.key = cause.id, cause.heeded_key
                    after.events.append(event)


def settle_refunds(account: Account, now: int) -> None:
    """Give each refund whose time has come its last status. Any later call finds the same."""
    for refund in account.refunds:
        if refund.outcome and (settled_at := refund.created + _SETTLING_SECONDS) <= now:
            before = account.model_copy(
                update={"refunds": [it.model_copy() for it in account.refunds]}
            )
            refund.status, refund.outcome = refund.outcome, None
            record_events(before, account, settled_at, None)


def _same(old: Record | None, new: Record | None) -> bool:
    # Several times as fast as comparing the models.
    return old is not None and new is not None and vars(old) == vars(new)


def _touched(before: Account, after: Account) -> set[str]:
    """Records that look different because of a new record of another kind."""
    return {
        *(refund.payment for refund in after.refunds[len(before.refunds) :]),
        *(entry.customer for entry in after.balance_entries[len(before.balance_entries) :]),
        *(note.invoice for note in after.credit_notes[len(before.credit_notes) :]),
    }


def _events(family: str, old: Json | None, new: Json | None) -> Iterator[tuple[str, Json]]:
    if new is None:
        yield "deleted", {"object": old}
        return
    if old == new:
        return
    data = {"object": new}
    names = list(_milestones(family, old or {}, new))
    if old is None:
        yield "created", data
    else:
        data = {**data, "previous_attributes": _previous(old, new)}
        if not {"deleted", "refunded", "attached", "detached"} & set(names):
            yield "updated", data
    for name in names:
        yield name, data if name in ("refunded", "detached") else {"object": new}


def _milestones(family: str, old: Json, new: Json) -> Iterator[str]:
    changed = {name for name, value in new.items() if value != old.get(name)}
    if family == "invoice" and "number" in changed:
        yield "finalized"
    if "status" in changed:
        yield from _ON_STATUS.get(f"{family}.{new['status']}", "").split()
        if (old.get("status"), new["status"]) == ("paused", "active"):
            yield "resumed"
    if family == "charge" and old and "amount_refunded" in changed:
        yield "refunded"
    if family == "payment_method" and "customer" in changed:
        yield "attached" if new["customer"] else "detached"
    if old and "frozen_time" in changed:
        yield "ready"


def _previous(old: Json, new: Json) -> Json:
    """The old values of what has changed. A list is given whole."""
    return {
        name: _previous(was, new[name])
        if isinstance(was, dict) and isinstance(new.get(name), dict)
        else was
        for name in old | new
        if (was := old.get(name)) != new.get(name)
    }
