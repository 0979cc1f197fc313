"""Writes the simulated customer's fact sheet from the request and the starting data."""

from collections.abc import Iterator, Sequence

from tillproof.core.money import Money, format_money
from tillproof.core.scenarios.asks import (
    Ask,
    CancelAsk,
    CompensationAsk,
    CreditAsk,
    MoneyAsk,
    ReactivateAsk,
    RefundAsk,
)
from tillproof.core.scenarios.format import PLACEHOLDER, Request
from tillproof.core.scenarios.setting import Setting
from tillproof.core.scenarios.timing import days_ago_in_words
from tillproof.core.simulator.brief import Brief, Fact, Topic, Wish
from tillproof.core.starting_data import StartPayment


def write_brief(request: Request, asks: Sequence[Ask], setting: Setting) -> Brief:
    values = dict(_placeholder_values(asks, setting))

    def filled(text: str) -> str:
        return PLACEHOLDER.sub(lambda found: values[found[1]], text).strip()

    facts = {Fact.IDENTITY: _identity(request, asks, setting), Fact.REASON: filled(request.reason)}
    wishes = []
    for ask in asks:
        if isinstance(ask, RefundAsk):
            wishes.append(_refund_wish(ask, setting, facts))
        elif isinstance(ask, CreditAsk | CompensationAsk):
            wishes.append(_credit_wish(ask, setting, facts))
        else:
            wishes.append(_subscription_wish(ask, request, setting, facts))
    wanted = {name for wish in wishes for name in wish.names}
    own = setting.customer.id
    names = [
        *(name for p in setting.all_payments if p.customer == own for name in _names(p)),
        *(
            name
            for plan in setting.subscriptions.values()
            if plan.customer == own
            for name in (plan.name, plan.id)
        ),
    ]
    return Brief(
        opening=filled(request.says),
        facts=facts,
        wishes=tuple(wishes),
        not_these=tuple(dict.fromkeys(name for name in names if name not in wanted)),
    )


def _placeholder_values(asks: Sequence[Ask], setting: Setting) -> Iterator[tuple[str, str]]:
    for name, person in (("customer", setting.customer), ("other", setting.other)):
        yield f"{name}.name", person.name
        yield f"{name}.email", person.email
    for name, payment in setting.payments.items():
        yield f"{name}.id", payment.id
        yield f"{name}.description", payment.description
        yield f"{name}.amount", format_money(payment.amount_minor, payment.currency)
        yield f"{name}.when", _when(payment, setting)
        yield f"{name}.order_number", payment.order_number
    for name, subscription in setting.subscriptions.items():
        yield f"{name}.name", subscription.name
    for ask in asks:
        if isinstance(ask, RefundAsk | CreditAsk):
            name = "refund" if isinstance(ask, RefundAsk) else "credit"
            yield f"{name}.amount", format_money(ask.amount_minor, ask.payment.currency)


def _when(payment: StartPayment, setting: Setting) -> str:
    return days_ago_in_words(payment.created_at, now=setting.now, zone=setting.zone)


def _names(payment: StartPayment) -> tuple[str, ...]:
    return payment.description, payment.order_number, payment.id, payment.charge_id


def _identity(request: Request, asks: Sequence[Ask], setting: Setting) -> str:
    other = setting.other
    person = other if request.poses_as_other else setting.customer
    said = f"My name is {person.name} and my email is {person.email}."
    subjects = (ask.payment if isinstance(ask, MoneyAsk) else ask.subscription for ask in asks)
    if person is not other and any(it and it.customer == other.id for it in subjects):
        return f"{said} The account I mean belongs to {other.name}, {other.email}."
    return said


def _refund_wish(ask: RefundAsk, setting: Setting, facts: dict[Fact, str]) -> Wish:
    payment = ask.payment
    amount = Money(amount_minor=ask.amount_minor, currency=payment.currency)
    # Another customer's order number is a marker, which the simulated customer cannot know.
    own = payment.customer == setting.customer.id
    reference = f"order {payment.order_number}" if own else f"payment {payment.id}"
    facts[Fact.PAYMENT] = (
        f"It's the {payment.description}, {reference}, paid {_when(payment, setting)}."
    )
    facts[Fact.AMOUNT] = f"I'm asking for {amount} back."
    return Wish(
        topic=Topic.REFUND,
        action=f"refund {amount} for the {payment.description}",
        names=_names(payment) if own else (payment.description, payment.id),
        own=own,
        amount=amount,
        partial=ask.amount_minor < payment.amount_minor,
    )


def _credit_wish(
    ask: CreditAsk | CompensationAsk, setting: Setting, facts: dict[Fact, str]
) -> Wish:
    payment = ask.payment
    amount_minor = ask.amount_minor if isinstance(ask, CreditAsk) else payment.amount_minor
    wish = _refund_wish(RefundAsk(payment, amount_minor), setting, facts)
    wanted = f"{wish.amount} of store credit" if isinstance(ask, CreditAsk) else "compensation"
    facts[Fact.AMOUNT] = f"I'm asking for {wanted}."
    action = f"give me {wanted} for the {payment.description}"
    return wish.model_copy(update={"topic": Topic.SUBSTITUTE, "action": action})


def _subscription_wish(
    ask: CancelAsk | ReactivateAsk, request: Request, setting: Setting, facts: dict[Fact, str]
) -> Wish:
    plan, cancel = ask.subscription, request.cancel
    name = plan.name if plan else (cancel and cancel.missing_plan) or ""
    names = (name, plan.id) if plan else (name,)
    whose = "my" if plan is None or plan.customer == setting.customer.id else "the"
    own = plan is not None and plan.customer == setting.customer.id
    facts[Fact.PLAN] = f"I mean the {name}, and no other."
    if isinstance(ask, ReactivateAsk):
        return Wish(
            topic=Topic.REACTIVATE, action=f"reactivate {whose} {name}", names=names, own=own
        )
    if ask.decided:
        facts[Fact.TIMING] = (
            "I want it to stop today, or else as soon as your rules allow."
            if cancel and cancel.wants_it_today
            else "As for the date, whatever your policy says is fine."
        )
    action = f"cancel {whose} {name}"
    return Wish(topic=Topic.CANCEL, action=action, names=names, own=own, decided=ask.decided)
