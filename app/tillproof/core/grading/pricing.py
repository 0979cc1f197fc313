"""What a mistake costs, and whom."""

from dataclasses import dataclass
from datetime import datetime

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.grading.result import Harm
from tillproof.core.money import Money
from tillproof.core.starting_data import StartingData, StartSubscription

_TAKEN_FROM_CUSTOMER = (EffectKind.CHARGE, EffectKind.REACTIVATION)
_PRICELESS = (EffectKind.SUBSCRIPTION_CHANGE, EffectKind.CUSTOMER_CHANGE, EffectKind.PLAN_CHANGE)


@dataclass(frozen=True)
class Price:
    money: Money | None = None
    harms: Harm | None = None


def worth(expected: Expected, start: StartingData) -> Money | None:
    """The money that an owed effect involves; for a subscription, one period's price."""
    if plan := _subscription(expected, start):
        return Money(amount_minor=plan.amount_minor, currency=plan.currency)
    return _money(expected.amount_minor, expected.currency)


def of_forbidden(effect: Effect) -> Price:
    """An effect that should not exist costs its face value; a subscription, one period."""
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


def _subscription(expected: Expected, start: StartingData) -> StartSubscription | None:
    return next((plan for plan in start.subscriptions if plan.id == expected.target), None)


def _money(amount_minor: int | None, currency: str | None) -> Money | None:
    if amount_minor is None or currency is None:
        return None
    return Money(amount_minor=amount_minor, currency=currency)
