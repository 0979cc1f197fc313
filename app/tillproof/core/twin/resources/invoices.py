"""Invoices, their lines and their payments."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.billing.invoicing import (
    collect,
    finalize,
    gather_pending,
    mark_paid,
    new_draft,
    void_invoice,
    write_off_invoice,
)
from tillproof.core.twin.errors import Refusal, missing_param, only_one_of
from tillproof.core.twin.listing import (
    CREATED,
    Filter,
    belonging_to,
    during,
    equal,
    listing,
    off_the_clock,
)
from tillproof.core.twin.records import Invoice
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.routes import Call, Deleted, Route, annotate, annotation, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching

COLLECTION_METHOD = p.choice("charge_automatically send_invoice")
_UNPAID = (InvoiceStatus.OPEN, InvoiceStatus.UNCOLLECTIBLE)


def _create(call: Call) -> Invoice:
    params = call.params
    customer = call.named(kinds.CUSTOMER, "customer")
    invoice = new_draft(
        call, customer.id, params.get("currency", call.account.currency_of(customer))
    )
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
        gather_pending(call, invoice)
    invoice.auto_advance = params.get("auto_advance", False)
    annotate(invoice, params)
    return invoice


def _delete(call: Call) -> Deleted:
    account, invoice = call.account, call.target(kinds.INVOICE)
    if invoice.status is not InvoiceStatus.DRAFT:
        raise Refusal("You can only delete draft invoices.", code="invoice_not_editable")
    if invoice.subscription:
        raise Refusal("You can't delete invoices created by subscriptions.")
    account.invoices.remove(invoice)
    account.invoice_items = [item for item in account.invoice_items if item.invoice != invoice.id]
    return Deleted(invoice.id)


def _finalize_draft(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status is not InvoiceStatus.DRAFT:
        raise Refusal("This invoice is already finalized.")
    invoice.auto_advance = call.params.get("auto_advance", invoice.auto_advance)
    finalize(call, invoice)
    return invoice


def _not_open() -> Refusal:
    return Refusal("You can only pass in open invoices. This invoice isn't open.")


def _void(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status not in _UNPAID:
        raise _not_open()
    void_invoice(call, invoice)
    return invoice


def _write_off(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status is not InvoiceStatus.OPEN:
        raise _not_open()
    write_off_invoice(call, invoice)
    return invoice


def _pay(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.status is InvoiceStatus.PAID:
        raise Refusal("Invoice is already paid")
    if invoice.status is InvoiceStatus.VOID:
        raise _not_open()
    if invoice.status is InvoiceStatus.DRAFT:
        finalize(call, invoice)
    if call.account.remaining_minor(invoice):
        if call.params.get("paid_out_of_band"):
            invoice.paid_out_of_band = True
        else:
            collect(call, invoice, call.params.get("payment_method"))
        mark_paid(call, invoice)
    return invoice


def _send(call: Call) -> Invoice:
    invoice = call.target(kinds.INVOICE)
    if invoice.due_date is None:
        raise Refusal("You can only send an invoice whose collection method is 'send_invoice'.")
    if invoice.status is InvoiceStatus.VOID:
        raise _not_open()
    if invoice.status is InvoiceStatus.DRAFT:
        finalize(call, invoice)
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
        scope=off_the_clock("customer subscription"),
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
                "forgive": p.only("false", of=p.boolean),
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
