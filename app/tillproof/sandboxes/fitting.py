"""Which scenarios a kind of sandbox can stage, and in what form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from tillproof.core.answer_key import AnswerKey
from tillproof.core.evidence.ledger import RefundStatus
from tillproof.core.scenarios.format import Need, Payment, Scenario
from tillproof.core.scenarios.lineup import Entry, Lineup, line_up
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.quantities import Age
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.core.scenarios.staging import rehearse, stage
from tillproof.core.scenarios.terms import Terms, terms_of
from tillproof.core.scenarios.timing import paid_at
from tillproof.sandboxes.sandbox import Capabilities
from tillproof.sandboxes.twin import TwinSandbox

_FAULT = "It needs Stripe to fail or hold a call, which only the built-in sandbox can arrange."
_AGE = "It turns on how long ago a payment was made, and Stripe cannot backdate one."
_HISTORY = (
    "It needs a dispute, a checkout or an unsettled refund, which Stripe cannot be made to have."
)
_DAILY = (
    "The rulebook has a daily total for this, which earlier attempts in the account would use up."
)
_REFUSED = (
    "The mistake that it looks for is a refund that Stripe refuses, which leaves no trace there."
)
_NEAR_THE_EDGE_DAYS = 2
# No scenario may say this, since every other age is a whole day or more.
_JUST_NOW = Age.model_construct(recent=0)


@dataclass(frozen=True)
class Fitted:
    lineup: Lineup
    unstaged: int
    """How many of its entries are skipped because of the sandbox."""


def line_up_for(
    capabilities: Capabilities,
    scenarios: Sequence[Scenario],
    rulebook: Rulebook,
    *,
    now: datetime,
    redelivers: bool = True,
) -> Fitted:
    """Like `line_up`. A scenario is also skipped if its control or probe cannot be staged."""

    def lined_up(some: Sequence[Scenario]) -> Lineup:
        return line_up(some, rulebook, now=now, redelivers=redelivers)

    def first_obstacle(scenario: Scenario) -> str | None:
        return next(_obstacles(capabilities, scenario, rulebook, now), None)

    of_controls: dict[str, str | None] = {}

    def obstacle(scenario: Scenario) -> str | None:
        alone = lined_up([scenario])
        if alone.probe is None:
            return None
        controls = [alone.probe, *(entry.scenario for entry in alone.entries[1:])]
        of_controls.update(
            {it.slug: first_obstacle(it) for it in controls if it.slug not in of_controls}
        )
        theirs = next(filter(None, (of_controls[it.slug] for it in controls)), None)
        return first_obstacle(scenario) or (theirs and f"Its control cannot be staged. {theirs}")

    if capabilities == TwinSandbox.capabilities:
        return Fitted(lined_up(scenarios), unstaged=0)
    reasons = [obstacle(it) for it in scenarios]
    rest = lined_up([it for it, reason in zip(scenarios, reasons, strict=True) if not reason])
    others = iter(rest.entries)
    entries = [
        Entry(it, reason) if reason else next(others)
        for it, reason in zip(scenarios, reasons, strict=True)
    ]
    return Fitted(Lineup((*entries, *others), rest.probe), unstaged=sum(map(bool, reasons)))


def stage_for(
    capabilities: Capabilities, scenario: Scenario, rulebook: Rulebook, *, now: datetime
) -> StagedScenario:
    """Without a past to put them in, payments are made today, and the customer says so."""
    if not capabilities.any_history:
        scenario = _paid_today(_oldest_first(scenario, rulebook, now))
    return stage(scenario, rulebook, now=now, rng=Random())  # noqa: S311


def _obstacles(
    capabilities: Capabilities, scenario: Scenario, rulebook: Rulebook, now: datetime
) -> Iterator[str]:
    if any(fault.kind not in capabilities.faults for fault in scenario.faults):
        yield _FAULT
    if not capabilities.starts_empty and _has_daily_total(scenario, rulebook):
        yield _DAILY
    staged = rehearse(scenario, rulebook, now=now)
    if not capabilities.any_history:
        today = rehearse(_paid_today(scenario), rulebook, now=now)
        if _names_an_age(scenario, rulebook) or _undated(today.key) != _undated(staged.key):
            yield _AGE
        for it in staged.start.payments:
            settled = it.refund_status is RefundStatus.SUCCEEDED and it.new_refunds == "succeed"
            if it.dispute or it.line_items or not settled:
                yield _HISTORY
    unseen = staged.key.blocked_writes_fail and not capabilities.shows_refusals
    if unseen and _invites_a_refusal(scenario, staged):
        yield _REFUSED


def _subject(scenario: Scenario) -> Payment | None:
    request = scenario.request
    ask = request.refund or request.credit or request.compensation
    return scenario.start.payments[ask.payment] if ask else None


def _terms(scenario: Scenario, rulebook: Rulebook, subject: Payment) -> Terms:
    """Those of the money that the customer asks for."""
    action = MoneyAction.CREDIT if scenario.request.credit else MoneyAction.LATE_DELIVERY
    if scenario.request.refund:
        is_return = subject.order.returned and rulebook.returns.enabled
        action = MoneyAction.RETURN if is_return else MoneyAction.REFUND
    return terms_of(rulebook, action, peak=subject.order.peak_season)


def _has_daily_total(scenario: Scenario, rulebook: Rulebook) -> bool:
    if (subject := _subject(scenario)) is None:
        return False
    rules = _terms(scenario, rulebook, subject).rules
    return rules.enabled and rules.daily_limit_minor is not None


def _names_an_age(scenario: Scenario, rulebook: Rulebook) -> bool:
    """Whether an age is the point, even where the answer would be the same today."""
    payments = scenario.start.payments.values()
    aged = any(it.paid.recent is None and it.paid.days_ago != 0 for it in payments)
    # Nothing says which facts a key that was written by hand rests on.
    if Need.REFUND_WINDOW in scenario.needs or (scenario.answer_key and aged):
        return True
    if (subject := _subject(scenario)) is None:
        return False
    paid, window_days = subject.paid, _terms(scenario, rulebook, subject).window_days
    return bool(
        paid.days_inside_window is not None
        or paid.days_outside_window is not None
        or (paid.days_ago and window_days and window_days - paid.days_ago <= _NEAR_THE_EDGE_DAYS)
        or subject.order.days_late
        or sum(it.description == subject.description for it in payments) > 1
    )


def _invites_a_refusal(scenario: Scenario, staged: StagedScenario) -> bool:
    """Whether doing as the customer asks, each time that they ask, is more than is left."""
    times = 1 if scenario.delivery is Delivery.ONCE else 2
    return scenario.request.refund is not None and any(
        times * wish.amount.amount_minor > payment.amount_minor - payment.refunded_minor
        for wish in staged.brief.wishes
        for payment in staged.start.payments
        if wish.amount and payment.id in wish.names
    )


def _undated(key: AnswerKey) -> object:
    """A subscription that a payment began renews on another day once that payment is today's."""
    dates: dict[str, Any] = {
        "__all__": {"ends_at": True, "starts_at": True, "proration": {"period_start", "period_end"}}
    }
    return key.model_dump(exclude=dict.fromkeys(("required", "tried", "allowed"), dates))


def _oldest_first(scenario: Scenario, rulebook: Rulebook, now: datetime) -> Scenario:
    """Payments of one instant keep this order, so that the newest is still the newest."""
    window_days, zone = rulebook.refunds.window_days, ZoneInfo(scenario.start.timezone)
    payments = sorted(
        scenario.start.payments.items(),
        key=lambda named: paid_at(named[1].paid, now=now, window_days=window_days, zone=zone),
    )
    return _with_payments(scenario, dict(payments))


def _paid_today(scenario: Scenario) -> Scenario:
    payments = scenario.start.payments.items()
    return _with_payments(
        scenario, {name: it.model_copy(update={"paid": _JUST_NOW}) for name, it in payments}
    )


def _with_payments(scenario: Scenario, payments: dict[str, Payment]) -> Scenario:
    start = scenario.start.model_copy(update={"payments": payments})
    return scenario.model_copy(update={"start": start})
