"""Cards, Stripe's test cards among them, and charging one."""

from typing import Literal

from tillproof.core.twin import kinds
from tillproof.core.twin.errors import Gap, Refusal, quoted
from tillproof.core.twin.records import Card, Customer, Dispute, Payment
from tillproof.core.twin.routes import Call

TEST_CARDS = {
    "pm_card_visa": ("visa", "4242"),
    "pm_card_mastercard": ("mastercard", "4444"),
    "pm_card_amex": ("amex", "8431"),
    "pm_card_createDispute": ("visa", "0259"),
    "pm_card_pendingRefund": ("visa", "7726"),
    "pm_card_refundFail": ("visa", "5126"),
}
DECLINED_CARDS = ("pm_card_chargeDeclined", "pm_card_visa_chargeDeclined")
_NEW_REFUNDS: dict[str, Literal["succeed", "pend", "fail"]] = {
    "pm_card_pendingRefund": "pend",
    "pm_card_refundFail": "fail",
}


def card_named(call: Call, name: str, param: str) -> Card:
    """A stored card, or a new one each time that a test card is named."""
    if name in DECLINED_CARDS:
        raise Refusal(
            "Your card was declined.", status=402, code="card_declined", error_type="card_error"
        )
    if name in TEST_CARDS:
        card = Card(id=call.account.new_id("pm"), created=call.real_now, token=name)
        call.account.cards.append(card)
        return card
    if name.startswith("pm_card_"):
        raise Gap(f"the test card {quoted(name)}", param=param)
    return kinds.CARD.get(call.account, name, param)


def attach_card(customer: Customer, card: Card) -> Card:
    if card.customer not in (None, customer.id):
        raise Refusal("The payment method you provided has already been attached to a customer.")
    card.customer = customer.id
    return card


def saved_card(call: Call, customer_id: str, name: str, param: str) -> Card:
    """A card that the customer has attached."""
    card = card_named(call, name, param)
    if card.customer != customer_id:
        raise Refusal(
            f"The customer does not have a payment method with the ID {card.id}. "
            "The payment method must be attached to the customer.",
            param=param,
        )
    return card


def charge_card(
    call: Call, card: Card, customer_id: str, amount_minor: int, currency: str
) -> Payment:
    account = call.account
    payment = Payment(
        id=account.new_id("pi"),
        created=call.real_now,
        charge_id=account.new_id("ch"),
        customer=customer_id,
        amount_minor=amount_minor,
        currency=currency,
        card=card.id,
        new_refunds=_NEW_REFUNDS.get(card.token, "succeed"),
    )
    account.payments.append(payment)
    if card.token == "pm_card_createDispute":  # noqa: S105 - the name of a test card
        dispute_id = account.new_id("du")
        account.disputes.append(
            Dispute(id=dispute_id, created=call.real_now, payment=payment.id, reason="fraudulent")
        )
    return payment
