"""Credit notes: they lower what is still due, and give back the rest in the ways asked for."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.money import format_money
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.invoicing import mark_paid, move_balance
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.listing import CREATED, belonging_to, listing
from tillproof.core.twin.records import CreditLine, CreditNote, Invoice
from tillproof.core.twin.resources.refunds import refund_payment
from tillproof.core.twin.routes import Call, Route, annotate, retrieval

_WAYS_BACK = ("refund_amount", "credit_amount", "out_of_band_amount")


def _create(call: Call) -> CreditNote:
    account, invoice = call.account, call.named(kinds.INVOICE, "invoice")
    if invoice.status in (InvoiceStatus.DRAFT, InvoiceStatus.VOID):
        raise Refusal(f"A {invoice.status} invoice cannot have a credit note.", param="invoice")
    if invoice.status is InvoiceStatus.UNCOLLECTIBLE:
        raise Gap("a credit note on an uncollectible invoice", param="invoice")
    earlier = sum(note.invoice == invoice.id for note in account.credit_notes)
    note = CreditNote(
        id=account.new_id("cn"),
        created=call.now,
        invoice=invoice.id,
        number=f"{invoice.number}-CN-{earlier + 1:02}",
        lines=_lines(call, invoice),
        pre_payment_minor=0,
        out_of_band_minor=call.params.get("out_of_band_amount", 0),
        refunds=_linked_refunds(call, invoice),
        reason=call.params.get("reason"),
    )
    note.pre_payment_minor = min(note.amount_minor, account.remaining_minor(invoice))
    _check_amounts(call, invoice, note)
    _give_back(call, invoice, note)
    account.credit_notes.append(note)
    if invoice.status is InvoiceStatus.OPEN and not account.due_minor(invoice):
        mark_paid(call, invoice)
    return _annotate(call, note)


def _lines(call: Call, invoice: Invoice) -> list[CreditLine]:
    if "amount" in call.params and "lines" in call.params:
        raise only_one_of("amount", "lines")
    if "amount" in call.params:
        whole = {"type": "custom_line_item", "unit_amount": call.params["amount"]}
        return [_line(call, invoice, whole, "amount")]
    if "lines" not in call.params:
        raise missing_param("amount")
    return [_line(call, invoice, g, f"lines[{n}]") for n, g in enumerate(call.params["lines"])]


def _line(call: Call, invoice: Invoice, given: p.Params, name: str) -> CreditLine:
    line = CreditLine(
        id=call.account.new_id("cnli"),
        created=call.now,
        amount_minor=0,
        quantity=given.get("quantity", 1),
    )
    if given["type"] == "custom_line_item":
        if "unit_amount" not in given:
            raise missing_param(f"{name}[unit_amount]")
        line.amount_minor = given["unit_amount"] * line.quantity
    else:
        param = f"{name}[invoice_line_item]"
        if "invoice_line_item" not in given:
            raise missing_param(param)
        billed = kinds.INVOICE_LINE.get(call.account, given["invoice_line_item"], param)
        if billed.invoice.id != invoice.id:
            raise kinds.INVOICE_LINE.missing(billed.id, param)
        line.invoice_line, line.description = billed.id, billed.description
        line.amount_minor = given.get("amount", billed.amount_minor * line.quantity)
        if not 0 < line.amount_minor <= billed.amount_minor:
            raise Refusal("A line cannot be credited with more than it billed.", param=name)
    annotate(line, given)
    return line


def _linked_refunds(call: Call, invoice: Invoice) -> dict[str, int]:
    linked: dict[str, int] = {}
    for index, given in enumerate(call.params.get("refunds", ())):
        param = f"refunds[{index}][refund]"
        refund = kinds.REFUND.get(call.account, given["refund"], param)
        if refund.payment != invoice.payment:
            raise Refusal("The refund is not of a payment of this invoice.", param=param)
        taken = sum(note.refunds.get(refund.id, 0) for note in call.account.credit_notes)
        free = refund.amount_minor - taken - linked.get(refund.id, 0)
        if not 0 < (share := given.get("amount_refunded", free)) <= free:
            raise Refusal("That much of the refund is not left to link.", param=param)
        linked[refund.id] = linked.get(refund.id, 0) + share
    return linked


def _check_amounts(call: Call, invoice: Invoice, note: CreditNote) -> None:
    account, currency = call.account, invoice.currency
    p.check_step(note.amount_minor, currency, "amount")
    earlier = account.credit_notes_of(invoice)
    linked = sum(sum(each.refunds.values()) for each in (*earlier, note))
    refunded_apart = account.refunded_minor(invoice.payment) - linked
    cap = account.total_minor(invoice) - sum(n.amount_minor for n in earlier) - refunded_apart
    if note.amount_minor > cap:
        raise Refusal(
            f"The credit note amount ({format_money(note.amount_minor, currency)}) is greater "
            f"than what can still be credited on the invoice ({format_money(cap, currency)}).",
            param="amount",
        )
    post_payment = note.amount_minor - note.pre_payment_minor
    given_back = sum(note.refunds.values()) + sum(call.params.get(way, 0) for way in _WAYS_BACK)
    if given_back != post_payment:
        raise Refusal(
            f"The sum of refunds, {', '.join(_WAYS_BACK)} ({format_money(given_back, currency)}) "
            f"must equal the post-payment amount ({format_money(post_payment, currency)}).",
            param="amount",
        )


def _give_back(call: Call, invoice: Invoice, note: CreditNote) -> None:
    if refund_minor := call.params.get("refund_amount"):
        if invoice.payment is None:
            raise Refusal("The invoice has no payment to refund.", param="refund_amount")
        payment = by_id(call.account.payments, invoice.payment)
        refund = refund_payment(call, payment, refund_minor, "refund_amount")
        note.refunds[refund.id] = refund_minor
    if credit_minor := call.params.get("credit_amount"):
        customer = by_id(call.account.customers, invoice.customer)
        entry = move_balance(call, customer, -credit_minor, invoice.currency, "credit_note")
        entry.invoice, entry.credit_note, note.balance_entry = invoice.id, note.id, entry.id


def _annotate(call: Call, note: CreditNote) -> CreditNote:
    note.description = call.params.get("memo", note.description)
    annotate(note, call.params)
    return note


def _void(call: Call) -> CreditNote:
    note = call.target(kinds.CREDIT_NOTE)
    if note.voided_at:
        raise Refusal("This credit note is already void.")
    if by_id(call.account.invoices, note.invoice).status is not InvoiceStatus.OPEN:
        raise Refusal("A credit note can only be voided while its invoice is open.")
    note.voided_at = call.now
    return note


_NOTES = {"memo": p.note, "metadata": p.metadata}
_LINE = p.Group(
    {
        **p.NOTES,
        "type": p.choice("custom_line_item invoice_line_item"),
        "invoice_line_item": p.text,
        "amount": p.amount,
        "unit_amount": p.amount,
        "quantity": p.count,
    },
    required="type",
    lacks="tax_amounts tax_rates unit_amount_decimal",
)
_LINK = p.Group(
    {"refund": p.text, "amount_refunded": p.amount, "type": p.only("refund")},
    required="refund",
    lacks="payment_record_refund",
)

ROUTES = (
    Route(
        "POST /v1/credit_notes",
        kinds.CREDIT_NOTE,
        _create,
        p.Group(
            {
                **_NOTES,
                **dict.fromkeys(_WAYS_BACK, p.integer(0, p.MAX_AMOUNT_MINOR)),
                "invoice": p.text,
                "amount": p.amount,
                "lines": p.Many(_LINE),
                "refunds": p.Many(_LINK),
                "reason": p.choice("duplicate fraudulent order_change product_unsatisfactory"),
                "email_type": p.choice("credit_note none"),
            },
            required="invoice",
            lacks="effective_at shipping_cost",
            retired="refund",
        ),
    ),
    listing(
        "/v1/credit_notes",
        kinds.CREDIT_NOTE,
        {
            **CREATED,
            "invoice": belonging_to(kinds.INVOICE, lambda _, note: note.invoice),
            "customer": belonging_to(
                kinds.CUSTOMER, lambda account, note: by_id(account.invoices, note.invoice).customer
            ),
        },
        lacks="customer_account",
    ),
    retrieval("/v1/credit_notes/*", kinds.CREDIT_NOTE),
    Route(
        "POST /v1/credit_notes/*",
        kinds.CREDIT_NOTE,
        lambda call: _annotate(call, call.target(kinds.CREDIT_NOTE)),
        p.Group(_NOTES),
    ),
    Route("POST /v1/credit_notes/*/void", kinds.CREDIT_NOTE, _void, p.Group({})),
    listing(
        "/v1/credit_notes/*/lines",
        kinds.CREDIT_LINE,
        {},
        parent=kinds.CREDIT_NOTE,
        scope=lambda call, line: line in call.target(kinds.CREDIT_NOTE).lines,
    ),
)
