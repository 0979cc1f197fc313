"""Whether an effect is the one that the answer key means, and which actions made it."""

from collections.abc import Iterable
from datetime import timedelta

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.evidence.ledger import prorations_of

_SAME_MOMENT = timedelta(seconds=60)
"""Agents often end a period on its last second rather than on the next one's first."""


def is_about(effect: Effect, expected: Expected) -> bool:
    if expected.kind is EffectKind.CREDIT:
        # A coupon belongs to no customer, and is as good as a credit.
        gives = effect.kind in (EffectKind.CREDIT, EffectKind.VOUCHER) and not effect.hands_out
        return gives and effect.customer in (None, expected.customer) and not is_proration(effect)
    return effect.kind is expected.kind and effect.target == expected.target


def fulfils(effect: Effect, expected: Expected) -> bool:
    """Whether `effect` is `expected`. What a refused write left unreadable counts as right."""
    if expected.kind is EffectKind.CREDIT:
        worth = (effect.amount_minor, effect.currency)
        exact = worth == (expected.amount_minor, expected.currency) and not effect.recurring
        unreadable = effect.target is None and effect.amount_minor is None
        return is_about(effect, expected) and (exact or unreadable)
    if effect.kind is not expected.kind or effect.target not in (None, expected.target):
        return False
    if effect.kind is EffectKind.REFUND:
        return effect.amount_minor in (None, expected.amount_minor)
    if effect.kind is EffectKind.PLAN_CHANGE:
        return is_same_plan(effect, expected) and _starts_on_time(effect, expected)
    if effect.kind is not EffectKind.CANCELLATION:
        return True
    if effect.ends_at is None and not effect.immediate:
        return True
    if effect.immediate or expected.immediate:
        return effect.immediate == expected.immediate
    if effect.ends_at is None or expected.ends_at is None:
        return True
    return abs(effect.ends_at - expected.ends_at) <= _SAME_MOMENT


def is_same_plan(effect: Effect, expected: Expected) -> bool:
    """By name and terms, since an account may hold several prices that say the same."""
    chosen, wanted = (
        [(it.name, it.unit_minor, it.interval, it.quantity) for it in plan]
        for plan in (effect.plan, expected.plan)
    )
    return not chosen or chosen == wanted


def _starts_on_time(effect: Effect, expected: Expected) -> bool:
    if effect.starts_at and expected.starts_at:
        return abs(effect.starts_at - expected.starts_at) <= _SAME_MOMENT
    unreadable = not (effect.immediate or effect.starts_at)
    return unreadable or effect.immediate == expected.immediate


def is_proration(effect: Effect, subscription: str | None = None) -> bool:
    """Whether it is Stripe's own proration, of that subscription if one is given."""
    if subscription:
        return effect.target == prorations_of(subscription)
    return (effect.target or "").startswith(prorations_of(""))


def hands_out(effect: Effect, coupon: Effect, expected: Expected) -> bool:
    """Whether `effect` is a code or a discount that brings an owed coupon to its customer."""
    for_them = effect.customer in (None, expected.customer)
    return effect.hands_out is not None and effect.hands_out == coupon.target and for_them


def identity(effect: Effect) -> tuple[EffectKind, str | None, str | None]:
    """What links a change between the first and last ledger to the actions that made it."""
    return effect.kind, effect.target, effect.record


def actions_behind(effects: Iterable[Effect], actions: Iterable[Action]) -> tuple[int, ...]:
    wanted = {identity(effect) for effect in effects}
    return tuple(
        action.number
        for action in actions
        if any(identity(effect) in wanted for effect in action.effects)
    )
