"""Which money settles a change of plan, and whether it comes to the right amount."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from math import ceil, floor

from tillproof.core.answer_key import Expected, Proration
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.grading.matching import fulfils, is_about, is_proration
from tillproof.core.money import smallest_step

_CLOCK_SKEW = timedelta(seconds=60)


@dataclass(frozen=True)
class Settlement:
    change: Expected
    made: bool
    """Whether the right change was made. If not, its proration is part of that one mistake."""
    effects: tuple[Effect, ...]


def settlement_of(
    change: Expected, effects: Sequence[Effect], permitted: Sequence[Expected]
) -> Settlement:
    related = [it for it in effects if is_about(it, change)]
    made = any(fulfils(it, change) for it in related)
    by_stripe = [it for it in effects if is_proration(it, change.target)]
    if not (made and change.proration):
        swapped = not made and any(it.immediate for it in related)
        return Settlement(change, made, tuple(by_stripe) if swapped else ())
    by_hand = [it for it in effects if could_settle(it, change) and it not in by_stripe]
    for credit in (it for it in permitted if it.kind is EffectKind.CREDIT):
        given = [it for it in by_hand if is_about(it, credit)]
        exact = [it for it in given if fulfils(it, credit)][:1]
        by_hand = [it for it in by_hand if it not in (exact or (given if by_stripe else ()))]
    if by_stripe and not net_minor(by_hand):
        by_hand = []  # They undo each other, which is judged like any write that was undone.
    return Settlement(change, made, (*by_stripe, *by_hand))


def could_settle(effect: Effect, change: Expected) -> bool:
    """Whether it is a charge or a credit by which an immediate change may be prorated."""
    if change.proration is None or effect.kind not in (EffectKind.CHARGE, EffectKind.CREDIT):
        return False
    if is_proration(effect):
        return is_proration(effect, change.target)
    return (
        effect.record is None
        and effect.customer in (None, change.customer)
        and effect.currency in (None, change.proration.currency)
    )


def net_minor(effects: Iterable[Effect]) -> int:
    """What the customer is charged in all. Negative for a credit."""
    return sum(
        (it.amount_minor or 0) * (1 if it.kind is EffectKind.CHARGE else -1) for it in effects
    )


def fair_amounts_minor(proration: Proration, *, since: datetime, until: datetime) -> range:
    """Each amount that is right for some instant of the attempt, such as that of a preview.

    That is what Stripe would bill, or the exact difference rounded either way.
    """
    since, until = since - _CLOCK_SKEW, until + _CLOCK_SKEW
    seconds = range(int((until - since).total_seconds()) + 1)
    amounts = [
        proration.exact_minor(since),
        proration.exact_minor(until),
        Fraction(min(proration.due_minor(since + timedelta(seconds=n)) for n in seconds)),
    ]
    step = smallest_step(proration.currency)
    return range(floor(min(amounts) / step) * step, ceil(max(amounts) / step) * step + 1)
