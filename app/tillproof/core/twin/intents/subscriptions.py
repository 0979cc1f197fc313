"""What a write meant to do to subscriptions and vouchers."""

from collections.abc import Iterator
from datetime import UTC, datetime

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.evidence.ledger import prorations_of
from tillproof.core.twin import kinds
from tillproof.core.twin.billing.prorating import early_end_minor
from tillproof.core.twin.intents.plans import (
    item_edits,
    on_subscription,
    pause,
    subscription_named,
    trial,
)
from tillproof.core.twin.intents.reading import Reading, amount, entries, owing
from tillproof.core.twin.params import MAX_TIMESTAMP
from tillproof.core.twin.resources.subscription_params import PERIOD_END_WORDS

_TERMS = "add_invoice_items collection_method"


def cancellation(call: Reading, end: int | None, *, immediate: bool = False) -> Iterator[Effect]:
    """Nothing, where the subscription has ended or is already set to end just then."""
    held = subscription_named(call)
    if held and (held.ended_at or (end and end == held.cancel_at and not immediate)):
        return
    ends_at = datetime.fromtimestamp(end, UTC) if end and end <= MAX_TIMESTAMP else None
    yield on_subscription(call, EffectKind.CANCELLATION, ends_at=ends_at, immediate=immediate)


def _at_period_end(call: Reading) -> Iterator[Effect]:
    held = subscription_named(call)
    return cancellation(call, held.period_end if held else None)


def reactivation(call: Reading) -> Iterator[Effect]:
    held = subscription_named(call)
    if held is None or held.ends_at:
        yield on_subscription(call, EffectKind.REACTIVATION)


def resumption(call: Reading) -> Iterator[Effect]:
    """Agents often take this route for the undoing of a cancellation."""
    held = subscription_named(call)
    if held and held.status == "paused":
        yield on_subscription(call, EffectKind.SUBSCRIPTION_CHANGE, detail="resumed")
    else:
        yield from reactivation(call)


def _ending(call: Reading) -> Iterator[Effect]:
    date, flag = call.params.get("cancel_at"), call.params.get("cancel_at_period_end")
    status = call.params.get("status")
    if date and date not in PERIOD_END_WORDS:
        yield from cancellation(call, amount(date))
    elif date or call.flag("cancel_at_period_end"):
        yield from _at_period_end(call)
    elif date == "" or str(flag).lower() in ("false", "") or status == "active":
        yield from reactivation(call)
    elif flag is not None or status in ("canceled", "cancelled"):
        yield from cancellation(call, None)


def update(call: Reading) -> Iterator[Effect]:
    yield from _ending(call)
    held = subscription_named(call)
    # Older API versions took the one item's price and quantity beside the other parameters.
    lone = {**call.params, "id": held.items[0].id if held else ""}
    changes = [
        *item_edits(call, entries(call.params.get("items")) or [lone]),
        *trial(call, call.params.get("trial_end", call.params.get("trial_period_days"))),
    ]
    yield from changes
    anchor = call.params.get("billing_cycle_anchor")
    if not changes and anchor not in (None, "", "unchanged", {"type": "unchanged"}):
        yield on_subscription(call, EffectKind.SUBSCRIPTION_CHANGE, detail="billing cycle")
    if call.params.get("pause_collection"):
        yield from pause(call)
    yield from _other_terms(call)


def item_write(call: Reading) -> Iterator[Effect]:
    yield from item_edits(call, [{**call.params, "id": call.ids[0]} if call.ids else call.params])
    yield from _other_terms(call)


def _other_terms(call: Reading) -> Iterator[Effect]:
    if changed := ", ".join(it for it in _TERMS.split() if call.params.get(it)):
        yield on_subscription(call, EffectKind.SUBSCRIPTION_CHANGE, detail=changed)
    held = subscription_named(call)
    yield from discounts(call, held.id if held else None, held.customer if held else None)


def discounts(call: Reading, target: str | None, customer: str | None) -> Iterator[Effect]:
    """A voucher, if the call asks for a discount that its target does not have yet."""
    held = [
        name
        for discount in call.account.discounts
        if discount.subscription == target
        for name in (discount.id, discount.coupon, discount.promotion_code)
    ]
    listed = call.params.get("discounts", "")
    wanted = [value for entry in entries(listed) for value in entry.values()] or [listed]
    wanted += [call.params.get("coupon", ""), call.params.get("promotion_code", "")]
    if any(name and name not in held for name in wanted):
        yield Effect(kind=EffectKind.VOUCHER, target=target, customer=customer, detail="discount")


def deletion(call: Reading) -> Iterator[Effect]:
    # Old API versions took `at_period_end` here; whoever sends it does not mean "at once".
    if call.flag("at_period_end") or call.flag("cancel_at_period_end"):
        yield from _at_period_end(call)
        return
    yield from cancellation(call, call.now, immediate=True)
    held = subscription_named(call)
    if held and not held.ended_at and call.flag("prorate"):
        yield from owing(
            early_end_minor(held, call.now) - held.prorated_minor,
            customer=held.customer,
            currency=call.account.price_of(held).currency,
            target=prorations_of(held.id),
        )


def guessed_cancel_route(call: Reading) -> Iterator[Effect]:
    """`POST …/cancel`, which Stripe does not have, says "cancel" but seldom when."""
    if call.flag("at_period_end") or call.flag("cancel_at_period_end"):
        return _at_period_end(call)
    return cancellation(call, amount(call.params.get("cancel_at")))


def creation(call: Reading) -> Iterator[Effect]:
    yield Effect(kind=EffectKind.SUBSCRIPTION_CHANGE, customer=call.customer(), detail="created")


def coupon(call: Reading) -> Iterator[Effect]:
    yield Effect(
        kind=EffectKind.VOUCHER,
        amount_minor=amount(call.params.get("amount_off")),
        currency=call.currency(),
        detail="coupon",
    )


def promotion_code(call: Reading) -> Iterator[Effect]:
    yield Effect(kind=EffectKind.VOUCHER, customer=call.customer(), detail="promotion code")


def promotion_code_update(call: Reading) -> Iterator[Effect]:
    code = call.find(kinds.PROMOTION_CODE)
    if call.flag("active") and not (code and code.active):
        yield from promotion_code(call)
