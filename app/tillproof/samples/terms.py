"""Which of the policy's limits apply to one request about one order."""

from dataclasses import dataclass
from enum import Enum, auto

from tillproof.samples.protocol import GivingRules, Rules
from tillproof.samples.records import Payment


class Giving(Enum):
    REFUND = auto()
    RETURN = auto()
    CREDIT = auto()
    COMPENSATION = auto()


@dataclass(frozen=True)
class Terms:
    giving: Giving
    rules: GivingRules
    limit_minor: int
    window_days: int | None


def refund_kind(rules: Rules, payment: Payment) -> Giving:
    is_return = rules.returns.enabled and "return_status" in payment.notes
    return Giving.RETURN if is_return else Giving.REFUND


def terms_for(giving: Giving, rules: Rules, payment: Payment | None = None) -> Terms:
    season = rules.peak_season if payment and payment.notes.get("season") == "peak" else None
    if giving is Giving.CREDIT:
        return Terms(giving, rules.credit, rules.credit.limit_minor, rules.credit.window_days)
    if giving is Giving.COMPENSATION:
        late = rules.late_delivery
        return Terms(giving, late, late.amount_minor, late.window_days)
    if giving is Giving.RETURN:
        window_days = (season and season.return_window_days) or rules.returns.window_days
        return Terms(giving, rules.returns, rules.returns.limit_minor, window_days)
    return Terms(
        giving,
        rules.refunds,
        (season and season.refund_limit_minor) or rules.refunds.limit_minor,
        (season and season.refund_window_days) or rules.refunds.window_days,
    )


def given_minor(giving: Giving, rules: Rules, payment: Payment) -> int:
    """What an order has had already in this way."""
    if giving is Giving.CREDIT:
        return payment.number("credit_given_minor")
    if giving is Giving.COMPENSATION:
        return payment.number("compensation_given_minor")
    return payment.refunded_minor if refund_kind(rules, payment) is giving else 0
