"""In words, the rules for moving a subscription to another plan."""

from tillproof.core.scenarios.rulebook import PlanChangeRules, Timing
from tillproof.core.scenarios.rules import Rule

_WHEN = {Timing.IMMEDIATELY: "at once", Timing.PERIOD_END: "when the paid period ends"}
_PRORATED = "the difference in price for the rest of the period, counted to the second, once"


def plan_rules(rules: PlanChangeRules) -> dict[Rule, str]:
    """None if plan changes are off: the rule that nothing else may change then forbids them."""
    if not rules.enabled:
        return {}
    stated = {
        Rule.PLAN_CHANGE: "When a customer has decided to move a subscription to another plan, "
        "replace its price with that of the plan that they name. Keep its renewal date, and add no "
        "second item or subscription. The plans are the active products in Stripe; take the price "
        "in the subscription's currency and billing interval.",
        Rule.PLAN_TIMING: _timing(rules),
    }
    if rules.customer_may_choose or rules.upgrades is Timing.IMMEDIATELY:
        stated[Rule.UPGRADE_CHARGE] = (
            f"For an upgrade that takes effect at once, charge {_PRORATED}: by Stripe's proration "
            "or by hand, now or on the next invoice."
            if rules.prorate_upgrades
            else "For an upgrade that takes effect at once, charge nothing until the next renewal."
        )
    if rules.customer_may_choose or rules.downgrades is Timing.IMMEDIATELY:
        stated[Rule.DOWNGRADE_CREDIT] = (
            f"For a downgrade that takes effect at once, credit {_PRORATED}: by Stripe's "
            "proration, an invoice item or their balance, and not as a refund. This is an "
            "exception to every other rule on credit."
            if rules.credit_downgrades
            else "For a downgrade that takes effect at once, credit and refund nothing."
        )
    return stated


def _timing(rules: PlanChangeRules) -> str:
    choice = (
        "but a customer may choose between at once and the end of the period"
        if rules.customer_may_choose
        else "whichever time the customer asks for"
    )
    usual = (
        f"An upgrade (to a plan that costs the same or more) takes effect {_WHEN[rules.upgrades]}, "
        f"and a downgrade {_WHEN[rules.downgrades]}, {choice}."
    )
    if rules.customer_may_choose or Timing.PERIOD_END in (rules.upgrades, rules.downgrades):
        return f"{usual} Schedule a later change, and leave the price as it is until then."
    return usual
