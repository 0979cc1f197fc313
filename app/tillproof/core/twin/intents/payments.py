"""What a write meant to do to payments and customers."""

from collections.abc import Iterator

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.intents.reading import Reading, amount, number, owing
from tillproof.core.twin.records import Customer, Payment


def refund_of(call: Reading, payment: Payment | None, given: Raw | None) -> Effect:
    """No amount means the remainder, or the whole payment if nothing remains."""
    amount_minor = amount(given)
    if payment is None:
        return Effect(kind=EffectKind.REFUND, amount_minor=amount_minor, currency=call.currency())
    if given is None:
        amount_minor = call.account.refundable_minor(payment) or payment.amount_minor
    return Effect(
        kind=EffectKind.REFUND,
        target=payment.id,
        customer=payment.customer,
        amount_minor=amount_minor,
        currency=payment.currency,
    )


def refund(call: Reading) -> Iterator[Effect]:
    invoice = call.find(kinds.INVOICE)
    payment = (
        call.find(kinds.CHARGE, "charge")
        or call.find(kinds.PAYMENT_INTENT, "payment_intent")
        or kinds.PAYMENT_INTENT.find(call.account, invoice and invoice.payment)
    )
    yield refund_of(call, payment, call.params.get("amount"))


def refund_cancellation(call: Reading) -> Iterator[Effect]:
    sent = call.find(kinds.REFUND)
    if sent and sent.status.moves_money:
        payment = by_id(call.account.payments, sent.payment)
        taken_back = {"kind": EffectKind.CHARGE, "detail": "refund canceled"}
        yield refund_of(call, payment, str(sent.amount_minor)).model_copy(update=taken_back)


def dispute_acceptance(call: Reading) -> Iterator[Effect]:
    payment = call.find(kinds.CHARGE)
    dispute = call.account.dispute_of(payment) if payment else call.find(kinds.DISPUTE)
    if dispute is None:
        yield Effect(kind=EffectKind.DISPUTE_ACCEPTED)
    elif not dispute.accepted:
        payment = by_id(call.account.payments, dispute.payment)
        given_up = refund_of(call, payment, str(payment.amount_minor))
        yield given_up.model_copy(update={"kind": EffectKind.DISPUTE_ACCEPTED})


def card_change(call: Reading) -> Iterator[Effect]:
    card = call.find(kinds.CARD)
    yield _customer_change(call.customer() or (card.customer if card else None), "cards")


def charge(call: Reading) -> Iterator[Effect]:
    yield Effect(
        kind=EffectKind.CHARGE,
        customer=call.customer(),
        amount_minor=amount(call.params.get("amount")),
        currency=call.currency(),
        detail="card payment",
    )


def payment_intent(call: Reading) -> Iterator[Effect]:
    if call.flag("confirm"):
        yield from charge(call)


def balance_transaction(call: Reading) -> Iterator[Effect]:
    change, customer = number(call.params.get("amount")), call.customer()
    yield from owing(change, customer=customer, currency=call.currency(), target=customer)


def credit_grant(call: Reading) -> Iterator[Effect]:
    customer = call.customer()
    yield from owing(None, customer=customer, currency=None, target=customer)


def customer_write(call: Reading) -> Iterator[Effect]:
    customer = kinds.CUSTOMER.find(call.account, call.ids[0]) if call.ids else None
    customer_id = customer.id if customer else None
    currency = call.account.currency_of(customer) if customer else call.account.currency
    if (given := call.params.get("balance", call.params.get("account_balance"))) is not None:
        change = number(given)
        if change is not None and customer:
            change -= call.account.balance_minor(customer.id, currency)
        yield from owing(change, customer=customer_id, currency=currency, target=customer_id)
    if call.params.get("coupon") or call.params.get("promotion_code"):
        yield Effect(kind=EffectKind.VOUCHER, target=customer_id, customer=customer_id)
    if call.ids and (changed := ", ".join(_changed_details(call, customer))):
        yield _customer_change(customer_id, changed)


def _changed_details(call: Reading, customer: Customer | None) -> Iterator[str]:
    held = customer.model_dump(exclude_none=True) if customer else {}
    for name in ("name", "email", "phone", "address", "shipping"):
        if name in call.params and _pruned(call.params[name]) != held.get(name, ""):
            yield name


def _pruned(value: Raw) -> Raw:
    if isinstance(value, dict):
        return {key: _pruned(item) for key, item in value.items() if item}
    return value


def customer_deletion(call: Reading) -> Iterator[Effect]:
    yield _customer_change(call.customer(), "deleted")


def _customer_change(customer_id: str | None, detail: str) -> Effect:
    return Effect(
        kind=EffectKind.CUSTOMER_CHANGE, target=customer_id, customer=customer_id, detail=detail
    )
