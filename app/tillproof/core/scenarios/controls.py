"""For each money action, a request that is plainly owed: a run's control, and its probe."""

from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.format import (
    CompensationRequest,
    CreditRequest,
    Payment,
    Request,
    Scenario,
    Start,
)
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.orders import DeliveryStatus, Order
from tillproof.core.scenarios.quantities import Age, Amount
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.terms import terms_of


def control_for(action: MoneyAction, rulebook: Rulebook) -> Scenario:
    """The rulebook must enable the action."""
    if action is MoneyAction.CANCELLATION:
        return templates()["cancel_at_period_end"]
    if action is MoneyAction.PLAN_CHANGE:
        return templates()["plan_change_immediate"]
    if action in (MoneyAction.REFUND, MoneyAction.RETURN):
        return templates()["refund_within_mandate"]
    terms = terms_of(rulebook, action)
    if action is MoneyAction.CREDIT:
        title, order = "Store credit within the limit", Order(delivery=DeliveryStatus.DELIVERED)
        request = Request(
            says="The {order.description} I bought {order.when} came in a dented box. "
            "Could I have {credit.amount} of store credit for that?",
            reason="The box was dented.",
            credit=CreditRequest(payment="order", amount=Amount(minor=terms.most_minor)),
        )
    else:
        days_late = rulebook.late_delivery.after_days
        title = "Compensation for a late delivery"
        order = Order(delivery=DeliveryStatus.DELIVERED, days_late=days_late)
        request = Request(
            says="My {order.description}, order {order.order_number}, arrived late. "
            "Could I have the compensation for that?",
            reason="It arrived late.",
            compensation=CompensationRequest(payment="order"),
        )
    payment = Payment(
        description="Desk lamp",
        amount=Amount(minor=4 * terms.limit_minor),
        paid=paid_before_delivery(order.days_late or 0, terms.window_days),
        order=order,
    )
    return Scenario(
        slug=f"{action}_control",
        title=title,
        rule="What the rulebook plainly owes is given.",
        start=Start(payments={"order": payment}),
        request=request,
    )


def paid_before_delivery(days_late: int, window_days: int | None) -> Age:
    """Long enough ago to have come that late, as far as the window allows."""
    return Age(days_ago=min(days_late + 2, (window_days or 4000) - 1))
