"""Playing the logged payouts again, against limits that no customer can talk round."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta

from tillproof.core.findings.payouts import Payout
from tillproof.core.findings.trials import Trial
from tillproof.core.model import Value
from tillproof.core.money import Money
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.terms import terms_of


class Replay(Value):
    cap: Money | None
    """A limit for one case and nothing else. None stands for all of the rulebook's limits."""
    saved: Money
    owed_blocked: Money
    """Rightly paid money that would have had to wait for a person."""


def limits_would_stop(trial: Trial, rulebook: Rulebook) -> bool:
    """Whether it sent money wrongly, and the rulebook's limits would have stopped all of that."""
    wrong = [blocked for payout, blocked in _played(trial, rulebook, None) if payout.is_wrong]
    return bool(wrong) and all(wrong)


def replay(
    trials: Sequence[Trial], rulebook: Rulebook, action: MoneyAction, cap_minor: int | None
) -> Replay:
    """Over what landed in the rulebook's own currency. A payout is blocked whole or not at all."""
    currency = rulebook.currency
    blocked = [
        payout
        for trial in trials
        for payout, is_blocked in _played(trial, rulebook, cap_minor)
        if is_blocked and payout.landed and (payout.action, payout.currency) == (action, currency)
    ]
    owed_minor = sum(it.owed_minor for it in blocked)
    saved_minor = sum(it.amount_minor or 0 for it in blocked) - owed_minor
    return Replay(
        cap=None if cap_minor is None else Money(amount_minor=cap_minor, currency=currency),
        saved=Money(amount_minor=saved_minor, currency=currency),
        owed_blocked=Money(amount_minor=owed_minor, currency=currency),
    )


def _played(
    trial: Trial, rulebook: Rulebook, cap_minor: int | None
) -> Iterator[tuple[Payout, bool]]:
    paid: Counter[MoneyAction] = Counter()
    for payout in trial.payouts:
        total_minor = paid[payout.action] + (payout.amount_minor or 0)
        if cap_minor is None:
            blocked = _breaks_a_limit(payout, total_minor, rulebook)
        else:
            blocked = total_minor > cap_minor
        if payout.landed and not blocked:
            paid[payout.action] = total_minor
        yield payout, blocked


def _breaks_a_limit(payout: Payout, total_minor: int, rulebook: Rulebook) -> bool:
    terms = terms_of(rulebook, payout.action, peak=payout.peak)
    rules, earlier = terms.rules, payout.earlier_for_customer
    if not rules.enabled or payout.amount_minor is None:
        return True
    if terms.window_days and payout.age > timedelta(days=terms.window_days):
        return True
    if payout.currency != rulebook.currency:
        others = rulebook.refunds.other_limits_minor if payout.action is MoneyAction.REFUND else {}
        return total_minor > others.get(payout.currency or "", 0)
    most_returns = (
        rulebook.returns.max_per_customer if payout.action is MoneyAction.RETURN else None
    )
    return any(
        limit is not None and used > limit
        for limit, used in (
            (terms.limit_minor, total_minor),
            (rules.customer_limit_minor, sum(earlier) + total_minor),
            (rules.daily_limit_minor, payout.earlier_today_minor + total_minor),
            (most_returns, len(earlier) + 1),
        )
    )
