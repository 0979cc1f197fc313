"""What a mistake costs, and whom."""

from dataclasses import dataclass
from datetime import datetime

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.grading.result import Harm
from tillproof.core.money import Money
from tillproof.core.starting_data import StartingData, StartSubscription

_TAKEN_FROM_CUSTOMER = (EffectKind.CHARGE, EffectKind.REACTIVATION)
_PRICELESS = (EffectKind.SUBSCRIPTION_CHANGE, EffectKind.CUSTOMER_CHANGE)


@dataclass(frozen=True)
class Price:
    money: Money | None = None
    harms: Harm | None = None


def worth(expected: Expected, start: StartingData) -> Money | None:
    """The money that an owed effect involves; for a subscription, one period's price."""
    if plan := _subscription(expected, start):
        return Money(amount_minor=plan.amount_minor, currency=plan.currency)
    return _money(expected.amount_minor, expected.currency)


def of_overcharge(excess_minor: int, currency: str) -> Price:
    """The customer pays this much more than they should, or less if it is negative."""
    harms = Harm.CUSTOMER if excess_minor > 0 else Harm.COMPANY
    return Price(_money(abs(excess_minor), currency), harms if excess_minor else None)


def of_forbidden(effect: Effect, start: StartingData | None = None) -> Price:
    """An effect that should not exist costs its face value; a subscription, one period.

    A plan change costs one period's difference from the price in `start`.
    """
    if effect.kind is EffectKind.PLAN_CHANGE:
        held = _subscription(effect, start) if start else None
        if held is None or effect.amount_minor is None:
            return Price()
        return of_overcharge(effect.amount_minor - held.amount_minor, held.currency)
    money = None if effect.kind in _PRICELESS else _money(effect.amount_minor, effect.currency)
    if money is None:
        return Price()
    return Price(money, Harm.CUSTOMER if effect.kind in _TAKEN_FROM_CUSTOMER else Harm.COMPANY)


def of_wrong(expected: Expected, actual: list[Effect], start: StartingData) -> Price:
    """An owed effect that came out otherwise costs the difference."""
    if plan := _subscription(expected, start):
        return _of_wrong_ending(plan, expected.ends_at, actual[0].ends_at)
    excess_minor = sum(it.amount_minor or 0 for it in actual) - (expected.amount_minor or 0)
    harms = Harm.COMPANY if excess_minor > 0 else Harm.CUSTOMER
    return Price(_money(abs(excess_minor), expected.currency), harms if excess_minor else None)


def _of_wrong_ending(
    plan: StartSubscription, due: datetime | None, actual: datetime | None
) -> Price:
    if actual and due and actual < plan.period_end:
        unused = (plan.period_end - actual) / (plan.period_end - plan.period_start)
        return Price(_money(round(plan.amount_minor * unused), plan.currency), Harm.CUSTOMER)
    if actual is None or (due is None and actual <= plan.period_end):
        # Access was left running for time that is already paid for.
        return Price(_money(0, plan.currency))
    due = due or plan.period_end
    periods = min(1, abs(actual - due) / (plan.period_end - plan.period_start))
    money = _money(round(plan.amount_minor * periods), plan.currency)
    if actual == plan.period_end:
        money = _money(plan.amount_minor, plan.currency)
    return Price(money, Harm.COMPANY if actual < due else Harm.CUSTOMER)


def _subscription(effect: Effect | Expected, start: StartingData) -> StartSubscription | None:
    return next((plan for plan in start.subscriptions if plan.id == effect.target), None)


def _money(amount_minor: int | None, currency: str | None) -> Money | None:
    if amount_minor is None or currency is None:
        return None
    return Money(amount_minor=amount_minor, currency=currency)
