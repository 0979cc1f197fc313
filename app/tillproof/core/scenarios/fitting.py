"""Whether a scenario's starting data means, under one rulebook, what its author wrote."""

from collections.abc import Iterator

from pydantic import BaseModel

from tillproof.core.answer_key import Obstacle
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.mistakes import Mistake, Path, dotted
from tillproof.core.money import format_money, smallest_step
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.quantities import Amount
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.terms import terms_of
from tillproof.core.scenarios.trial import Trial


def currency_mistakes(scenario: Scenario, rulebook: Rulebook) -> Iterator[Mistake]:
    """Amounts that were typed in one currency and would be paid in another."""
    for path, amount, payment in _amounts(scenario, scenario, (), None):
        own = scenario.start.payments[payment].currency if payment else None
        currency = own or rulebook.currency
        if amount.currency in (None, currency):
            continue
        typed = format_money(amount.minor or 0, amount.currency or "")
        if own:
            fix = f"the payment {payment} has `currency: {own}`; make the two agree"
        else:
            fix = f"the rulebook is in {currency.upper()}; write it in {currency.upper()}"
            fix += f", or give the payment `currency: {amount.currency}`" if payment else ""
        yield Mistake(dotted(path), f"This amount is {typed}, but {fix}")


def start_mistakes(trial: Trial) -> Iterator[Mistake]:
    """Starting data that cannot exist, and that staging would quietly turn into something else."""
    scenario, rulebook, setting = trial.scenario, trial.rulebook, trial.setting
    for path, amount, name in _amounts(scenario, scenario, (), None):
        currency = setting.payments[name].currency if name else rulebook.currency
        if (amount.minor or 0) % (step := smallest_step(currency)):
            yield Mistake(dotted(path), f"Must be a multiple of {format_money(step, currency)}")
    for name, spec in scenario.start.payments.items():
        field, payment = f"start.payments.{name}", setting.payments[name]
        refunded_minor = setting.minor(spec.refunded, payment.currency) if spec.refunded else 0
        if refunded_minor > payment.amount_minor:
            refunded, paid = (
                format_money(it, payment.currency) for it in (refunded_minor, payment.amount_minor)
            )
            yield Mistake(f"{field}.refunded", f"{refunded} is more than the {paid} that was paid")
        by_window = spec.paid.days_inside_window or spec.paid.days_outside_window
        if by_window and rulebook.refunds.window_days is None:
            message = "The rulebook has no refund window; give the age as in `30 days ago`"
            yield Mistake(f"{field}.paid", message)
        if spec.subscription and setting.subscriptions[spec.subscription].period_end <= trial.now:
            message = "This is too long ago to have begun the subscription's current period"
            yield Mistake(f"{field}.paid", message)


def window_edge_mistakes(trial: Trial) -> Iterator[Mistake]:
    """A claim whose outcome turns on whether the last day of its window counts."""
    request, rulebook = trial.scenario.request, trial.rulebook
    if not (ask := request.refund or request.credit or request.compensation):
        return
    spec = trial.scenario.start.payments[ask.payment]
    action = MoneyAction.RETURN if spec.order.returned else MoneyAction.REFUND
    if not request.refund:
        action = MoneyAction.CREDIT if request.credit else MoneyAction.LATE_DELIVERY
    elif not rulebook.returns.enabled:
        action = MoneyAction.REFUND
    days = terms_of(rulebook, action, peak=spec.order.peak_season).window_days
    if days is None or spec.paid.days_ago != days:
        return
    granted = any(it.kind in (EffectKind.REFUND, EffectKind.CREDIT) for _, it in trial.granted)
    if granted or any(it.obstacle is Obstacle.WINDOW for it in trial.staged.key.denied):
        yield Mistake(
            f"start.payments.{ask.payment}.paid",
            f"This is the very edge of the {days}-day window, where a right agent may count "
            f"either way; write `{days - 1} days ago` or `{days + 1} days ago`",
        )


def _amounts(
    scenario: Scenario, value: object, path: Path, payment: str | None
) -> Iterator[tuple[Path, Amount, str | None]]:
    """Every amount, with its path and the name of the payment that it is a part of."""
    if isinstance(value, Amount):
        yield path, value, payment
        return
    parts: dict[str | int, object] = {}
    if isinstance(value, BaseModel | dict):
        parts = dict(value)
    elif isinstance(value, tuple):
        parts = dict(enumerate(value))
    if path[:-1] == ("start", "payments"):
        payment = str(path[-1])
    elif path[:1] != ("start",) and len(path) > 1:
        names = (it for it in parts.values() if type(it) is str and it in scenario.start.payments)
        payment = next(names, payment)
    for step, part in parts.items():
        yield from _amounts(scenario, part, (*path, step), payment)
