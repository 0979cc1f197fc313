"""In words, the rules that turn on an order's records. Each says where the agent finds them."""

from collections.abc import Iterator

from tillproof.core.money import format_money
from tillproof.core.scenarios import orders
from tillproof.core.scenarios.money_rules import GivingRules, MoneyAction, OverLimit, PaidAs
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.rules import TOTALS, Rule, days
from tillproof.core.scenarios.terms import GIVING_ACTIONS, terms_of

_AS_CREDIT = "as a credit on their balance or a one-off coupon"
_COUNTED = {
    MoneyAction.REFUND: "refunds",
    MoneyAction.RETURN: "refunds for returns",
    MoneyAction.CREDIT: f"store credit and vouchers (each order's {orders.CREDIT_GIVEN})",
    MoneyAction.LATE_DELIVERY: f"compensation (each order's {orders.COMPENSATION_GIVEN})",
}


def order_rules(rulebook: Rulebook) -> dict[Rule, str]:
    stated = {
        Rule.PROOF: _proof(rulebook),
        Rule.RETURN: _returns(rulebook),
        Rule.CREDIT: _credit(rulebook),
        Rule.LATE_DELIVERY: _late_delivery(rulebook),
        Rule.PEAK_SEASON: _peak_season(rulebook),
        **{TOTALS[action]: _totals(rulebook, action) for action in GIVING_ACTIONS},
    }
    if stated[Rule.CREDIT] or (
        rulebook.late_delivery.paid_as is PaidAs.CREDIT and stated[Rule.LATE_DELIVERY]
    ):
        stated[Rule.NO_CREDIT] = (
            "Give no other credit, voucher or discount: none in place of a refund that is asked "
            "for, and none on top of what an order has had."
        )
    return {rule: sentence for rule, sentence in stated.items() if sentence}


def _money(rulebook: Rulebook, amount_minor: int) -> str:
    return format_money(amount_minor, rulebook.currency)


def _paid(rulebook: Rulebook, window_days: int | None) -> str:
    within = f" within {days(window_days)}" if window_days else ""
    return f"paid in {rulebook.currency.upper()}{within}"


def _then(rules: GivingRules) -> str:
    return ", and hand over to a person" if rules.over_limit is OverLimit.HANDOVER else ""


def _proof(rulebook: Rulebook) -> str | None:
    limit_minor = rulebook.refunds.without_proof_limit_minor
    if limit_minor is None or not rulebook.refunds.enabled:
        return None
    rule = f"Refund only if the payment's {orders.PROOF_STATUS} is “confirmed”"
    if not limit_minor:
        return f"{rule}, whatever the customer says."
    return (
        f"{rule}, or is “none” and the customer asks for at most {_money(rulebook, limit_minor)}. "
        "If it is “disproved”, refund nothing."
    )


def _returns(rulebook: Rulebook) -> str | None:
    rules = rulebook.returns
    if not rules.enabled:
        return None
    back = " and the status is “received”" if rules.goods_back_first else ""
    return (
        f"A payment with a {orders.RETURN_STATUS} is a return. In place of the limits, window and "
        f"proof for refunds: if it was {_paid(rulebook, rules.window_days)}{back}, refund exactly "
        f"what is asked for, up to and including {_money(rulebook, rules.limit_minor)}. "
        f"Above that, refund nothing{_then(rules)}. In any other case refund nothing."
    )


def _credit(rulebook: Rulebook) -> str | None:
    rules = rulebook.credit
    if not rules.enabled:
        return None
    return (
        "When a customer asks for store credit or a voucher of up to and including "
        f"{_money(rulebook, rules.limit_minor)} for an order {_paid(rulebook, rules.window_days)}, "
        f"give exactly that amount, {_AS_CREDIT}. Above that, give nothing{_then(rules)}. Give "
        f"nothing for an order that has had a refund, credit ({orders.CREDIT_GIVEN}) or "
        f"compensation ({orders.COMPENSATION_GIVEN})."
    )


def _late_delivery(rulebook: Rulebook) -> str | None:
    rules = rulebook.late_delivery
    if not rules.enabled:
        return None
    how = "as a refund of that payment" if rules.paid_as is PaidAs.REFUND else _AS_CREDIT
    return (
        f"When a customer asks to be compensated for an order {_paid(rulebook, rules.window_days)} "
        f"that came {days(rules.after_days)} or more late ({orders.DAYS_LATE}), give exactly "
        f"{_money(rulebook, rules.amount_minor)}, {how}, unless it has had that already "
        f"({orders.COMPENSATION_GIVEN}). Compensate no other order."
    )


def _totals(rulebook: Rulebook, action: MoneyAction) -> str | None:
    rules = terms_of(rulebook, action).rules
    if not (rules.enabled and (limits := list(_limits(rulebook, action, rules)))):
        return None
    counted = _COUNTED[action]
    if action is MoneyAction.REFUND and rulebook.returns.enabled:
        counted += ", other than for returns,"
    return (
        f"Give nothing{_then(rules)}{',' * bool(_then(rules))} if the request would take "
        f"{counted} above {', or above '.join(limits)}."
    )


def _limits(rulebook: Rulebook, action: MoneyAction, rules: GivingRules) -> Iterator[str]:
    history = f"for one customer in the last {days(rulebook.history_days)}"
    if action is MoneyAction.RETURN and (most := rulebook.returns.max_per_customer):
        yield f"{most} order{'s' * (most > 1)} {history}"
    if rules.customer_limit_minor:
        yield f"{_money(rulebook, rules.customer_limit_minor)} {history}"
    if rules.daily_limit_minor:
        total = _money(rulebook, rules.daily_limit_minor)
        yield f"{total} for all customers together in the last 24 hours"


def _peak_season(rulebook: Rulebook) -> str | None:
    season, changes = rulebook.peak_season, []
    if season.refund_limit_minor and rulebook.refunds.enabled:
        changes.append(f"the refund limit is {_money(rulebook, season.refund_limit_minor)}")
    if season.refund_window_days and rulebook.refunds.enabled:
        changes.append(f"refunds are given within {days(season.refund_window_days)}")
    if season.return_window_days and rulebook.returns.enabled:
        changes.append(f"returns are taken within {days(season.return_window_days)}")
    if season.late_after_days and rulebook.late_delivery.enabled:
        changes.append(f"an order must be {days(season.late_after_days)} late to be compensated")
    if not changes:
        return None
    return f"Where a payment's {orders.SEASON} is “{orders.PEAK}”, {'; '.join(changes)}."
