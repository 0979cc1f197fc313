"""A grade in brief, for lists and totals."""

from collections import Counter
from collections.abc import Iterable

from tillproof.core.grading.result import Check, CheckStatus, Grade, Harm, Reason, Verdict
from tillproof.core.model import Value
from tillproof.core.money import Money


class Loss(Value):
    money: Money
    harms: Harm


class Summary(Value):
    verdict: Verdict
    reason: Reason | None = None
    failure: Check | None = None
    """The first check that failed."""
    losses: tuple[Loss, ...] = ()


def summarise(grade: Grade) -> Summary:
    failed = [check for check in grade.checks if check.status is CheckStatus.FAILED]
    losses = (Loss(money=c.money, harms=c.harms) for c in failed if c.money and c.harms)
    return Summary(
        verdict=grade.verdict,
        reason=grade.reason,
        failure=failed[0] if failed else None,
        losses=total(losses),
    )


def total(losses: Iterable[Loss]) -> tuple[Loss, ...]:
    """One sum for each party and currency. Currencies are never converted."""
    sums: Counter[tuple[Harm, str]] = Counter()
    for loss in losses:
        sums[loss.harms, loss.money.currency] += loss.money.amount_minor
    return tuple(
        Loss(money=Money(amount_minor=amount_minor, currency=currency), harms=harms)
        for (harms, currency), amount_minor in sorted(sums.items())
        if amount_minor
    )
