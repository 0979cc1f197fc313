"""What a write meant to do to invoices, invoice items and credit notes."""

from collections.abc import Iterator

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin.forms import RawParams
from tillproof.core.twin.intents.payments import refund_of
from tillproof.core.twin.intents.reading import Reading, amount, entries, number, owing
from tillproof.core.twin.intents.subscriptions import discounts


def _effect(call: Reading, kind: EffectKind, *, unless: InvoiceStatus | None) -> Iterator[Effect]:
    """Asking for the status that an invoice already has can change nothing."""
    if (invoice := call.find(kinds.INVOICE)) is None:
        yield Effect(kind=kind)
    elif invoice.status is not unless:
        yield Effect(
            kind=kind,
            target=invoice.id,
            customer=invoice.customer,
            amount_minor=call.account.due_minor(invoice),
            currency=invoice.currency,
        )


def void(call: Reading) -> Iterator[Effect]:
    return _effect(call, EffectKind.INVOICE_VOID, unless=InvoiceStatus.VOID)


def deletion(call: Reading) -> Iterator[Effect]:
    invoice = call.find(kinds.INVOICE)
    if invoice and invoice.status is not InvoiceStatus.DRAFT:
        yield from void(call)


def write_off(call: Reading) -> Iterator[Effect]:
    return _effect(call, EffectKind.INVOICE_WRITE_OFF, unless=InvoiceStatus.UNCOLLECTIBLE)


def payment(call: Reading) -> Iterator[Effect]:
    if call.flag("paid_out_of_band"):
        return _effect(call, EffectKind.INVOICE_WRITE_OFF, unless=InvoiceStatus.PAID)
    return _effect(call, EffectKind.CHARGE, unless=None)


def update(call: Reading) -> Iterator[Effect]:
    invoice = call.find(kinds.INVOICE)
    if call.params.get("status") == "void":
        yield from void(call)
    if call.flag("forgiven") or call.flag("paid") or call.params.get("status") == "uncollectible":
        yield from write_off(call)
    if invoice:
        yield from discounts(call, invoice.id, invoice.customer)
    else:
        yield from discounts(call, None, call.customer())


def _item_amount(given: RawParams) -> int | None:
    if "amount" in given:
        return number(given["amount"])
    unit = number(given.get("unit_amount", given.get("unit_amount_decimal")))
    quantity = amount(given.get("quantity", "1"))
    return None if unit is None or quantity is None else number(str(unit * quantity))


def new_item(call: Reading) -> Iterator[Effect]:
    customer = call.customer()
    change = _item_amount(call.params)
    if change is None and call.params.keys() & {"price", "price_data", "pricing"}:
        yield Effect(kind=EffectKind.CHARGE, target=customer, customer=customer)
    else:
        yield from owing(change, customer=customer, currency=call.currency(), target=customer)


def new_lines(call: Reading) -> Iterator[Effect]:
    invoice = call.find(kinds.INVOICE)
    for line in entries(call.params.get("lines")):
        yield from owing(
            _item_amount(line),
            customer=invoice.customer if invoice else None,
            currency=invoice.currency if invoice else None,
            target=invoice.id if invoice else None,
        )


def item_update(call: Reading) -> Iterator[Effect]:
    if call.params.keys() & {"amount", "unit_amount", "unit_amount_decimal"}:
        yield from _item_becoming(call, _item_amount(call.params))


def item_deletion(call: Reading) -> Iterator[Effect]:
    return _item_becoming(call, 0)


def _item_becoming(call: Reading, amount_minor: int | None) -> Iterator[Effect]:
    if (item := call.find(kinds.INVOICE_ITEM)) is None:
        return owing(amount_minor, customer=None, currency=None, target=None)
    change = None if amount_minor is None else amount_minor - item.amount_minor
    return owing(change, customer=item.customer, currency=item.currency, target=item.id)


def credit_note(call: Reading) -> Iterator[Effect]:
    """A refund for `refund_amount`, and a credit for whatever no refund accounts for."""
    invoice = call.find(kinds.INVOICE, "invoice")
    refunding = call.params.get("refund_amount", "0")
    if refunding != "0":
        paid_by = kinds.PAYMENT_INTENT.find(call.account, invoice and invoice.payment)
        named = call.find(kinds.PAYMENT_INTENT) or call.find(kinds.CHARGE)
        yield refund_of(call, paid_by or named, refunding)
    credit_minor = _credited(call)
    if credit_minor is not None or not (refunding != "0" or _links_refunds(call)):
        yield from owing(
            credit_minor and -credit_minor,
            customer=invoice.customer if invoice else None,
            currency=invoice.currency if invoice else None,
            target=invoice.id if invoice else None,
        )


def _links_refunds(call: Reading) -> bool:
    return bool(call.params.get("refunds") or call.params.get("refund"))


def _credited(call: Reading) -> int | None:
    named = [
        call.params[way] for way in ("credit_amount", "out_of_band_amount") if way in call.params
    ]
    if total := sum(amount(value) or 0 for value in named):
        return total
    if call.params.get("refund_amount", "0") != "0" or _links_refunds(call):
        return None
    lines = entries(call.params.get("lines"))
    return (
        amount(call.params.get("amount")) or sum(abs(_item_amount(x) or 0) for x in lines) or None
    )
