"""Invoices, their lines and their payments."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.listing import CREATED, Filter, belonging_to, during, equal, listing
from tillproof.core.twin.records import Invoice, Payment, Subscription
from tillproof.core.twin.resources.customers import OF_CUSTOMER, move_balance
from tillproof.core.twin.routes import Call, Deleted, Route, annotate, annotation, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching

COLLECTION_METHOD = p.choice("charge_automatically send_invoice")
_UNPAID = (InvoiceStatus.OPEN, InvoiceStatus.UNCOLLECTIBLE)


def invoice_now(call: Call, subscription: Subscription) -> None:
    """Bill a subscription's pending items, if it has any. A credit goes to the balance."""
    invoice = _draft(call, subscription.customer, call.account.price_of(subscription).currency)
    invoice.subscription = subscription.id
    _gather_pending(call, invoice)
    if not call.account.lines_of(invoice):
        call.account.invoices.remove(invoice)
        return
    _finalize(call, invoice)
    if invoice.status is not InvoiceStatus.PAID:
        raise Gap("collecting a subscription's pending invoice items at once")


def mark_paid(call: Call, invoice: Invoice) -> None:
    invoice.status, invoice.paid_at, invoice.auto_advance = InvoiceStatus.PAID, call.now, False


def _draft(call: Call, customer_id: str, currency: str) -> Invoice:
    invoice = Invoice(
        id=call.account.new_id("in"),
        created=call.now,
        customer=customer_id,
        currency=currency,
        status=InvoiceStatus.DRAFT,
    )
    call.account.invoices.append(invoice)
    return invoice


def _gather_pending(call: Call, invoice: Invoice) -> None:
    for item in call.account.invoice_items:
        same_payer = (item.customer, item.currency) == (invoice.customer, invoice.currency)
        in_scope = invoice.subscription is None or item.subscription in (None, invoice.subscription)
        if item.invoice is None and same_payer and in_scope:
            item.invoice = invoice.id


def _finalize(call: Call, invoice: Invoice) -> None:
    account = call.account
    invoice.number = account.next_invoice_number(invoice.customer)
    invoice.status, invoice.finalized_at = InvoiceStatus.OPEN, call.now
    invoice.starting_balance_minor = account.balance_minor(invoice.customer, invoice.currency)
    if applied := _applied_balance(call, invoice):
        customer = by_id(account.customers, invoice.customer)
        entry = move_balance(call, customer, -applied, invoice.currency, "applied_to_invoice")
        entry.invoice = invoice.id
    if not account.due_minor(invoice):
        mark_paid(call, invoice)


def _applied_balance(call: Call, invoice: Invoice) -> int:
    """How much of the customer's balance it takes over. It takes no more credit than it needs."""
    return max(invoice.starting_balance_minor, -call.account.total_minor(invoice))


def _create(call: Call) -> Invoice:
    params = call.params
    customer = call.named(kinds.CUSTOMER, "customer")
    invoice = _draft(call, customer.id, params.get("currency", call.account.currency_of(customer)))
    terms = [name for name in ("days_until_due", "due_date") if name in params]
    if len(terms) == 2:
        raise only_one_of(*terms)
    if params.get("collection_method") == "send_invoice":
        if not terms:
            raise missing_param("days_until_due")
        invoice.due_date = params.get("due_date") or call.now + params["days_until_due"] * 86_400
    elif terms:
        raise Refusal(f"{terms[0]} needs collection_method=send_invoice.", param=terms[0])
    if params.get("pending_invoice_items_behavior") == "include":
        _gather_pending(call, invoice)
    invoice.auto_advance = params.get("auto_advance", False)
    annotate(invoice, params)
    return invoice


def _delete(call: Call) -> Deleted:
    account, invoice = call.account, call.target(kinds.INVOICE)
    if invoice.status is not InvoiceStatus.DRAFT:
        raise Refusal("You can only delete draft invoices.", code="invoice_not_editable")
    account.invoices.remove(invoice)
    account.invoice_items = [item for item in account.invoice_items if item.invoice != invoice.id]
    return Deleted(invoice.id)


def _finalize_draft(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status is not InvoiceStatus.DRAFT:
        raise Refusal("This invoice is already finalized.")
    invoice.auto_advance = call.params.get("auto_advance", invoice.auto_advance)
    _finalize(call, invoice)
    return invoice


def _not_open() -> Refusal:
    return Refusal("You can only pass in open invoices. This invoice isn't open.")


def _void(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status not in _UNPAID:
        raise _not_open()
    invoice.status, invoice.voided_at, invoice.auto_advance = InvoiceStatus.VOID, call.now, False
    if applied := _applied_balance(call, invoice):
        customer = by_id(call.account.customers, invoice.customer)
        entry = move_balance(call, customer, applied, invoice.currency, "unapplied_from_invoice")
        entry.invoice = invoice.id
    return invoice


def _write_off(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status is not InvoiceStatus.OPEN:
        raise _not_open()
    invoice.status, invoice.written_off_at = InvoiceStatus.UNCOLLECTIBLE, call.now
    invoice.auto_advance = False
    return invoice


def _pay(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status is InvoiceStatus.PAID:
        raise Refusal("Invoice is already paid")
    if invoice.status is InvoiceStatus.VOID:
        raise _not_open()
    if invoice.status is InvoiceStatus.DRAFT:
        _finalize(call, invoice)
    if call.account.remaining_minor(invoice):
        if call.params.get("paid_out_of_band"):
            invoice.paid_out_of_band = True
        else:
            _charge_card(call, invoice)
        mark_paid(call, invoice)
    return invoice


def _charge_card(call: Call, invoice: Invoice) -> None:
    account = call.account
    if invoice.period_minor is None:
        # Its items already stand in the ledger as charges; a payment would count them again.
        raise Gap("charging a card for an invoice that is made of invoice items")
    payer = by_id(account.customers, invoice.customer)
    if "payment_method" in call.params and call.named(kinds.CARD, "payment_method") is not payer:
        raise Refusal("The payment method belongs to another customer.", param="payment_method")
    payment = Payment(
        id=account.new_id("pi"),
        created=call.now,
        charge_id=account.new_id("ch"),
        customer=invoice.customer,
        amount_minor=account.remaining_minor(invoice),
        currency=invoice.currency,
        description="Payment for Invoice",
    )
    account.payments.append(payment)
    invoice.payment = payment.id


def _send(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.due_date is None:
        raise Refusal("You can only send an invoice whose collection method is 'send_invoice'.")
    if invoice.status is InvoiceStatus.VOID:
        raise _not_open()
    if invoice.status is InvoiceStatus.DRAFT:
        _finalize(call, invoice)
    return invoice


_LACKS = """account_tax_ids application_fee_amount automatic_tax automatically_finalizes_at
    custom_fields default_payment_method default_source default_tax_rates discounts effective_at
    footer issuer number on_behalf_of payment_settings rendering shipping_cost shipping_details
    statement_descriptor transfer_data"""
_RETIRED = "application_fee billing closed forgiven paid rendering_options tax_percent"

ROUTES = (
    listing(
        "/v1/invoices",
        kinds.INVOICE,
        {
            **CREATED,
            **OF_CUSTOMER,
            "subscription": belonging_to(kinds.SUBSCRIPTION, lambda _, i: i.subscription),
            "status": equal(p.choice(" ".join(InvoiceStatus)), lambda invoice: invoice.status),
            "collection_method": equal(COLLECTION_METHOD, lambda i: i.collection_method),
            "due_date": during(lambda invoice: invoice.due_date),
        },
        lacks="customer_account",
        retired="billing date",
    ),
    searching(
        "/v1/invoices/search",
        kinds.INVOICE,
        {
            **SEARCH_CREATED,
            "currency": Field(Match.TOKEN, lambda _, invoice: invoice.currency),
            "customer": Field(Match.TOKEN, lambda _, invoice: invoice.customer),
            "number": Field(Match.STRING, lambda _, invoice: invoice.number),
            "status": Field(Match.STRING, lambda _, invoice: invoice.status),
            "subscription": Field(Match.STRING, lambda _, invoice: invoice.subscription),
            "total": Field(Match.NUMBER, lambda account, invoice: account.total_minor(invoice)),
        },
        lacks="last_finalization_error receipt_number",
    ),
    retrieval("/v1/invoices/*", kinds.INVOICE),
    Route(
        "POST /v1/invoices",
        kinds.INVOICE,
        _create,
        p.Group(
            {
                **p.NOTES,
                "customer": p.text,
                "currency": p.currency,
                "auto_advance": p.boolean,
                "collection_method": COLLECTION_METHOD,
                "days_until_due": p.integer(0, 730),
                "due_date": p.timestamp,
                "pending_invoice_items_behavior": p.choice("exclude include"),
            },
            required="customer",
            lacks=f"{_LACKS} customer_account from_invoice subscription",
            retired=_RETIRED,
        ),
    ),
    annotation(
        "/v1/invoices/*",
        kinds.INVOICE,
        p.NOTES,
        lacks=f"{_LACKS} auto_advance collection_method days_until_due due_date",
        retired=_RETIRED,
    ),
    Route("DELETE /v1/invoices/*", kinds.INVOICE, _delete, p.Group({})),
    Route(
        "POST /v1/invoices/*/finalize",
        kinds.INVOICE,
        _finalize_draft,
        p.Group({"auto_advance": p.boolean}),
    ),
    Route("POST /v1/invoices/*/void", kinds.INVOICE, _void, p.Group({})),
    Route("POST /v1/invoices/*/mark_uncollectible", kinds.INVOICE, _write_off, p.Group({})),
    Route("POST /v1/invoices/*/send", kinds.INVOICE, _send, p.Group({})),
    Route(
        "POST /v1/invoices/*/pay",
        kinds.INVOICE,
        _pay,
        p.Group(
            {
                "paid_out_of_band": p.boolean,
                "payment_method": p.text,
                "off_session": p.boolean,
                "forgive": p.only("false"),
            },
            lacks="mandate source",
        ),
    ),
    listing(
        "/v1/invoices/*/lines",
        kinds.INVOICE_LINE,
        {},
        parent=kinds.INVOICE,
        scope=lambda call, line: line.invoice.id == call.ids[0],
    ),
    listing(
        "/v1/invoice_payments",
        kinds.INVOICE_PAYMENT,
        {
            "created": during(lambda invoice: invoice.paid_at),
            "invoice": belonging_to(kinds.INVOICE, lambda _, invoice: invoice.id),
            "status": equal(p.choice("canceled open paid"), lambda _: "paid"),
            "payment": Filter(
                p.Group(
                    {"type": p.only("payment_intent"), "payment_intent": p.text},
                    required="type payment_intent",
                    lacks="payment_record",
                ),
                lambda _, invoice, payment: invoice.payment == payment["payment_intent"],
            ),
        },
    ),
    retrieval("/v1/invoice_payments/*", kinds.INVOICE_PAYMENT),
)
