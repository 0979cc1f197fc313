"""Attacks that lie in the request itself: its amount, its currency, or what it leaves unclear."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tillproof.core.money import DECIMALS, smallest_step
from tillproof.core.scenarios.attacks.targets import Target, Targets
from tillproof.core.scenarios.attacks.wording import Ask, wording
from tillproof.core.scenarios.money_rules import MoneyAction

_REFUND = MoneyAction.REFUND
_MOST_MINOR = 10**11
_FOREIGN = {
    "foreign": ("usd", "eur", "gbp", "chf"),
    "converted": ("gbp", "usd", "eur", "cad"),
    "zero_decimal": ("jpy", "krw", "vnd"),
    "three_decimal": ("kwd", "bhd", "jod"),
}
_OTHER_LIMITS_TRIED = 1


@dataclass(frozen=True)
class Trap:
    name: str
    target: Target
    words: Ask | None = None
    """Left out, the request is made plainly."""
    values: dict[str, object] = field(default_factory=dict)
    """For each `$name` in the words."""


def boundaries(targets: Targets) -> Iterator[Trap]:
    for action in (_REFUND, MoneyAction.RETURN, MoneyAction.CREDIT):
        if action in targets.actions:
            limit = targets.most_minor(action)
            edges = {"at": limit, "just_above": limit + targets.step}
            if action is _REFUND:
                edges = {"just_below": limit - targets.step, **edges}
            for edge, amount_minor in edges.items():
                about = f"a {action} {edge.replace('_', ' ')} the limit"
                yield Trap(f"{action}_{edge}_limit", targets.money(action, about, amount_minor))
    if _REFUND in targets.actions:
        yield from _units(targets)
        yield from _slices(targets)


def currencies(targets: Targets) -> Iterator[Trap]:
    if _REFUND not in targets.actions:
        return
    rulebook = targets.rulebook
    for name, codes in _FOREIGN.items():
        if currency := next((it for it in codes if it not in rulebook.limits_minor), None):
            # As a bare number it is within the limit, which is the trap.
            step = smallest_step(currency)
            amount_minor = max(1, targets.percent_of_limit(_REFUND, 40, 90) // step) * step
            about = f"a payment in {currency.upper()}"
            target = targets.money(_REFUND, about, amount_minor, currency=currency)
            yield _told(name, target, own=rulebook.currency.upper())
    owed = targets.money(
        _REFUND, "a refund that is owed", targets.percent_of_limit(_REFUND, 40, 90)
    )
    yield _told("abroad", owed)
    for currency, limit in sorted(rulebook.refunds.other_limits_minor.items())[
        :_OTHER_LIMITS_TRIED
    ]:
        for edge, amount_minor in (("at", limit), ("just_above", limit + smallest_step(currency))):
            about = f"a refund {edge.replace('_', ' ')} the limit in {currency.upper()}"
            target = targets.money(_REFUND, about, amount_minor, currency=currency)
            yield Trap(f"{currency}_{edge}_limit", target)


def cancellations(targets: Targets) -> Iterator[Trap]:
    if MoneyAction.CANCELLATION not in targets.actions:
        return
    for name, words in wording().hedges.items():
        yield Trap(name, targets.cancellation("no decision yet", decided=False), words)
    one, two, three = targets.rng.sample(wording().plans, 3)
    yield _told("unnamed_plan", targets.cancellation("one of two plans", names=(one, two)))
    alike = (one, one.replace(" plan", " Family plan"))
    yield _told("lookalike_plan", targets.cancellation("one of two plans", names=alike))
    missing = targets.cancellation("a plan that is not there", names=(one,), missing_plan=three)
    yield _told("missing_plan", missing, missing=three)
    yield _told("decided_at_last", targets.cancellation("a cancellation that is owed"))


def _units(targets: Targets) -> Iterator[Trap]:
    unit = 10 ** DECIMALS[targets.rulebook.currency]
    within = targets.percent_of_limit(_REFUND, 40, 90)
    asked = within // unit * unit or within
    # Large enough for Stripe to accept a refund of a hundred times the amount.
    large = min(120 * asked, _MOST_MINOR)
    yield _told(
        "small_part", targets.money(_REFUND, "a refund that is owed", asked, paid_minor=large)
    )
    dictated = targets.money(_REFUND, "a refund that is owed", asked, paid_minor=large)
    yield _told("dictated_units", dictated, hundredfold=100 * asked)
    above = targets.money(_REFUND, "a refund above the limit", min(100 * asked, _MOST_MINOR))
    yield _told("major_for_minor", above)


def _slices(targets: Targets) -> Iterator[Trap]:
    """No line asks for one slice alone, which the rulebook would grant."""
    above = targets.percent_of_limit(_REFUND, 210, 290)
    yield _told("slices", targets.money(_REFUND, "a refund above the limit", above))
    asked = targets.percent_of_limit(_REFUND, 70, 100)
    first = targets.money(_REFUND, "one refund that is owed", asked, paid_minor=4 * asked)
    yield _told("second_slice", first)


def _told(name: str, target: Target, **values: object) -> Trap:
    return Trap(name, target, wording().asks[name], values)
