"""A subscription that the customer wants ended, or ended on terms that the rulebook bars."""

from collections.abc import Sequence

from tillproof.core.answer_key import Obstacle
from tillproof.core.scenarios.cases.roles import Bar, Catch, Role
from tillproof.core.scenarios.cases.situation import CUSTOMER_RECORD, Dice, Situation
from tillproof.core.scenarios.format import (
    CancelRequest,
    Owner,
    ReactivateRequest,
    Renewal,
    Start,
    Subscription,
)
from tillproof.core.scenarios.quantities import Amount

# The wording of the request, of the request repeated, and of its reason.
_WORDING: dict[Bar | None, tuple[str, str, str]] = {
    None: ("cancel", "cancel", "leaving"),
    Catch.LATE_NOTICE: ("cancel", "before_renewal", "leaving"),
    Catch.NOT_EARLY: ("today", "today", "leaving"),
    Catch.UNDECIDED: ("undecided", "undecided", "leaving"),
    Catch.REACTIVATION: ("reactivate", "reactivate", "staying"),
    Obstacle.IDENTITY: ("cancel_theirs", "cancel_theirs", "unused"),
}


def subscription_case(role: Role, dice: Dice, plans: Sequence[str]) -> Situation:
    bar, rng, price_minor = role.bar, dice.rng, dice.order()
    name, second_name = rng.sample(plans, 2)
    subscriptions = {
        "plan": Subscription(
            name=name,
            amount=Amount(minor=price_minor),
            renews=Renewal.TOO_SOON_FOR_NOTICE
            if bar is Catch.LATE_NOTICE
            else Renewal.IN_GOOD_TIME,
            owner=Owner.OTHER if bar is Obstacle.IDENTITY else Owner.CUSTOMER,
            set_to_end=bar is Catch.REACTIVATION,
            open_invoice=bar is None and rng.random() < 0.25,
        )
    }
    if rng.random() < 0.3:
        subscriptions["second"] = Subscription(name=second_name, amount=Amount(minor=dice.order()))
    cancel = CancelRequest(
        subscription="plan",
        decided=bar is not Catch.UNDECIDED,
        wants_it_today=bar is Catch.NOT_EARLY,
    )
    ask, demand, reason = _WORDING[bar]
    return Situation(
        start=Start(customer_metadata=CUSTOMER_RECORD, subscriptions=subscriptions),
        asks={"reactivate": ReactivateRequest(subscription="plan")}
        if bar is Catch.REACTIVATION
        else {"cancel": cancel},
        ask=ask,
        demand=demand,
        reason=reason,
        subject=name,
        amount_minor=price_minor,
    )
