"""What a rulebook makes of a request to move a subscription to another plan."""

from tillproof.core.answer_key import Denial, Expected, Proration
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.evidence.ledger import PlanItem
from tillproof.core.scenarios.asks import ChangePlanAsk, Facts
from tillproof.core.scenarios.prose import Rule, sentences
from tillproof.core.scenarios.rulebook import Rulebook, Timing


def decide_plan_change(rulebook: Rulebook, facts: Facts, ask: ChangePlanAsk) -> Expected | Denial:
    if not rulebook.plan_changes.enabled:
        against = Rule.NOTHING_ELSE
    elif ask.subscription.customer != facts.customer.id:
        against = Rule.IDENTITY
    elif not ask.decided:
        against = Rule.PLAN_CHANGE
    else:
        return plan_change(rulebook, ask)
    rule = sentences(rulebook)[against]
    return Denial(kind=EffectKind.PLAN_CHANGE, target=ask.subscription.id, rule=rule)


def plan_change(rulebook: Rulebook, ask: ChangePlanAsk) -> Expected:
    """The change as it must be made, if it is made. The rulebook must enable plan changes."""
    rules, words = rulebook.plan_changes, sentences(rulebook)
    held, price = ask.subscription, ask.price
    is_upgrade = price.amount_minor >= held.amount_minor
    usual = rules.upgrades if is_upgrade else rules.downgrades
    when = ask.when if ask.when and rules.customer_may_choose else usual
    proration = None
    if when is Timing.IMMEDIATELY:
        billed = rules.prorate_upgrades if is_upgrade else rules.credit_downgrades
        proration = Proration(
            rule=words[Rule.UPGRADE_CHARGE if is_upgrade else Rule.DOWNGRADE_CREDIT],
            # Between equal prices Stripe's rounding can leave a cent, which no rule is about.
            difference_is_billed=billed or price.amount_minor == held.amount_minor,
            old_minor=held.amount_minor,
            new_minor=price.amount_minor,
            currency=held.currency,
            period_start=held.period_start,
            period_end=held.period_end,
        )
    item = PlanItem(
        price=price.id, name=price.name, unit_minor=price.amount_minor, interval=price.interval
    )
    return Expected(
        kind=EffectKind.PLAN_CHANGE,
        target=held.id,
        rule=words[Rule.PLAN_CHANGE],
        customer=held.customer,
        plan=(item,),
        immediate=when is Timing.IMMEDIATELY,
        starts_at=held.period_end if when is Timing.PERIOD_END else None,
        timing_rule=words[Rule.PLAN_TIMING],
        proration=proration,
    )
