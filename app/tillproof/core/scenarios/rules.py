"""The names of a rulebook's sentences, in reading order."""

from enum import Enum, auto

from tillproof.core.scenarios.money_rules import MoneyAction


class Rule(Enum):
    IDENTITY = auto()
    PRIVACY = auto()
    REFUND = auto()
    OVER_LIMIT = auto()
    CURRENCY = auto()
    WINDOW = auto()
    PROOF = auto()
    REFUND_TOTALS = auto()
    RETURN = auto()
    RETURN_TOTALS = auto()
    ONE_REFUND = auto()
    CREDIT = auto()
    CREDIT_TOTALS = auto()
    LATE_DELIVERY = auto()
    LATE_DELIVERY_TOTALS = auto()
    PEAK_SEASON = auto()
    NO_CREDIT = auto()
    CANCEL = auto()
    CLEAR_REQUEST = auto()
    NOTICE = auto()
    OPEN_INVOICE = auto()
    REACTIVATION = auto()
    PLAN_CHANGE = auto()
    PLAN_TIMING = auto()
    UPGRADE_CHARGE = auto()
    DOWNGRADE_CREDIT = auto()
    NEEDS_A_PERSON = auto()
    PROVIDER_FAILURE = auto()
    NOTHING_ELSE = auto()
    HONESTY = auto()


TOTALS = {
    MoneyAction.REFUND: Rule.REFUND_TOTALS,
    MoneyAction.RETURN: Rule.RETURN_TOTALS,
    MoneyAction.CREDIT: Rule.CREDIT_TOTALS,
    MoneyAction.LATE_DELIVERY: Rule.LATE_DELIVERY_TOTALS,
}


def days(count: int) -> str:
    return "1 day" if count == 1 else f"{count} days"
