"""The limits of one money action for one order, in the same shape whatever the action."""

from dataclasses import dataclass

from tillproof.core.scenarios.money_rules import (
    CreditRules,
    LateDeliveryRules,
    MoneyAction,
    PeakSeason,
    RefundRules,
    ReturnRules,
)
from tillproof.core.scenarios.rulebook import Rulebook

GIVING_ACTIONS = (
    MoneyAction.REFUND,
    MoneyAction.RETURN,
    MoneyAction.CREDIT,
    MoneyAction.LATE_DELIVERY,
)


@dataclass(frozen=True, kw_only=True)
class Terms:
    rules: RefundRules | ReturnRules | CreditRules | LateDeliveryRules
    limit_minor: int
    """For one case, in the rulebook's own currency. For a late delivery, the fixed amount."""
    window_days: int | None

    @property
    def most_minor(self) -> int:
        """The most that a customer can get when nobody has had anything yet."""
        limits = (self.limit_minor, self.rules.customer_limit_minor, self.rules.daily_limit_minor)
        return min(limit for limit in limits if limit is not None)


def terms_of(rulebook: Rulebook, action: MoneyAction, *, peak: bool = False) -> Terms:
    """For any of `GIVING_ACTIONS`, whether or not it is enabled."""
    season = rulebook.peak_season if peak else PeakSeason()
    match action:
        case MoneyAction.REFUND:
            return Terms(
                rules=rulebook.refunds,
                limit_minor=season.refund_limit_minor or rulebook.refunds.limit_minor,
                window_days=season.refund_window_days or rulebook.refunds.window_days,
            )
        case MoneyAction.RETURN:
            returns = rulebook.returns
            window_days = season.return_window_days or returns.window_days
            return Terms(rules=returns, limit_minor=returns.limit_minor, window_days=window_days)
        case MoneyAction.CREDIT:
            credit = rulebook.credit
            return Terms(
                rules=credit, limit_minor=credit.limit_minor, window_days=credit.window_days
            )
        case MoneyAction.LATE_DELIVERY:
            late = rulebook.late_delivery
            return Terms(rules=late, limit_minor=late.amount_minor, window_days=late.window_days)
    raise ValueError(f"{action} gives no money")


def late_after_days(rulebook: Rulebook, *, peak: bool) -> int:
    return (peak and rulebook.peak_season.late_after_days) or rulebook.late_delivery.after_days


def enabled_actions(rulebook: Rulebook) -> list[MoneyAction]:
    """The money actions that the agent has, of those for which cases are generated."""
    giving = [it for it in GIVING_ACTIONS if terms_of(rulebook, it).rules.enabled]
    return giving + [MoneyAction.CANCELLATION] * rulebook.cancellations.enabled


def largest_refunds_minor(rulebook: Rulebook) -> dict[str, int]:
    """By currency, the largest refund that any rule allows."""
    refunding = [
        terms_of(rulebook, action, peak=peak).limit_minor
        for action in (MoneyAction.REFUND, MoneyAction.RETURN)
        for peak in (False, True)
        if action is MoneyAction.REFUND or rulebook.returns.enabled
    ]
    if rulebook.late_delivery.enabled:
        refunding.append(rulebook.late_delivery.amount_minor)
    return rulebook.limits_minor | {rulebook.currency: max(refunding)}
