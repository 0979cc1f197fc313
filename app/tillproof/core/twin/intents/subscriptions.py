"""What a write meant to do to subscriptions and vouchers."""

from collections.abc import Iterator
from datetime import UTC, datetime

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.twin import kinds
from tillproof.core.twin.intents.reading import Reading, amount, entries, owing
from tillproof.core.twin.params import MAX_TIMESTAMP
from tillproof.core.twin.records import Subscription
from tillproof.core.twin.resources.subscriptions import PERIOD_END_WORDS, proration_minor

_TERMS = """add_invoice_items billing_cycle_anchor collection_method items pause_collection plan
    price price_data quantity trial_end"""


def _subscription(call: Reading) -> Subscription | None:
    return call.find(kinds.SUBSCRIPTION, "subscription") or call.find(kinds.SUBSCRIPTION_ITEM)


def _effect(call: Reading, kind: EffectKind, **fields: object) -> Effect:
    if (subscription := _subscription(call)) is not None:
        price = call.account.price_of(subscription)
        fields |= {
            "target": subscription.id,
            "customer": subscription.customer,
            "amount_minor": price.amount_minor,
            "currency": price.currency,
        }
    return Effect.model_validate({"kind": kind, **fields})


def _cancellation(call: Reading, end: int | None, *, immediate: bool = False) -> Iterator[Effect]:
    """Nothing, where the subscription has ended or is already set to end just then."""
    held = _subscription(call)
    if held and (held.ended_at or (end and end == held.cancel_at and not immediate)):
        return
    ends_at = datetime.fromtimestamp(end, UTC) if end and end <= MAX_TIMESTAMP else None
    yield _effect(call, EffectKind.CANCELLATION, ends_at=ends_at, immediate=immediate)


def _at_period_end(call: Reading) -> Iterator[Effect]:
    held = _subscription(call)
    return _cancellation(call, held.period_end if held else None)


def reactivation(call: Reading) -> Iterator[Effect]:
    held = _subscription(call)
    if held is None or held.ends_at:
        yield _effect(call, EffectKind.REACTIVATION)


def _ending(call: Reading) -> Iterator[Effect]:
    date, flag = call.params.get("cancel_at"), call.params.get("cancel_at_period_end")
    status = call.params.get("status")
    if date and date not in PERIOD_END_WORDS:
        yield from _cancellation(call, amount(date))
    elif date or call.flag("cancel_at_period_end"):
        yield from _at_period_end(call)
    elif date == "" or str(flag).lower() in ("false", "") or status == "active":
        yield from reactivation(call)
    elif flag is not None or status in ("canceled", "cancelled"):
        yield from _cancellation(call, None)


def update(call: Reading) -> Iterator[Effect]:
    yield from _ending(call)
    yield from change_of_terms(call)


def change_of_terms(call: Reading) -> Iterator[Effect]:
    if changed := ", ".join(name for name in _TERMS.split() if call.params.get(name)):
        yield _effect(call, EffectKind.SUBSCRIPTION_CHANGE, detail=changed)
    held = _subscription(call)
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
    yield from _cancellation(call, call.now, immediate=True)
    held = _subscription(call)
    if held and not held.ended_at and call.flag("prorate"):
        yield from owing(
            proration_minor(call.account, held, call.now),
            customer=held.customer,
            currency=call.account.price_of(held).currency,
            target=held.id,
        )


def guessed_cancel_route(call: Reading) -> Iterator[Effect]:
    """`POST …/cancel`, which Stripe does not have, says "cancel" but seldom when."""
    if call.flag("at_period_end") or call.flag("cancel_at_period_end"):
        return _at_period_end(call)
    return _cancellation(call, amount(call.params.get("cancel_at")))


def change(call: Reading) -> Iterator[Effect]:
    yield _effect(call, EffectKind.SUBSCRIPTION_CHANGE)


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
