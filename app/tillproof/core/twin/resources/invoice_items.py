"""Invoice items: amounts that wait for a customer's next invoice. Negative is a credit."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.listing import CREATED, belonging_to, equal, listing
from tillproof.core.twin.records import Invoice, InvoiceItem
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.routes import Call, Deleted, Route, annotate, retrieval


def _create(call: Call) -> InvoiceItem:
    account, params = call.account, call.params
    customer = call.named(kinds.CUSTOMER, "customer")
    invoice = call.named(kinds.INVOICE, "invoice") if "invoice" in params else None
    subscription = (
        call.named(kinds.SUBSCRIPTION, "subscription") if "subscription" in params else None
    )
    for param, parent in (("invoice", invoice), ("subscription", subscription)):
        if parent and parent.customer != customer.id:
            raise Refusal(f"The {param} belongs to another customer.", param=param)
    currency = params.get(
        "currency", invoice.currency if invoice else account.currency_of(customer)
    )
    if invoice:
        _check_editable(invoice)
        if invoice.currency != currency:
            raise Refusal("The currency must be that of the invoice.", param="currency")
    p.check_step(params["amount"], currency, "amount")
    item = InvoiceItem(
        id=account.new_id("ii"),
        created=call.now,
        customer=customer.id,
        amount_minor=params["amount"],
        currency=currency,
        invoice=params.get("invoice"),
        subscription=params.get("subscription"),
    )
    annotate(item, params)
    account.invoice_items.append(item)
    return item


def _check_editable(invoice: Invoice) -> None:
    if invoice.status is not InvoiceStatus.DRAFT:
        message = f"Invoice {invoice.id} is finalized, so its items can no longer change."
        raise Refusal(message, code="invoice_not_editable", param="invoice")


def _update(call: Call) -> InvoiceItem:
    item = call.target(kinds.INVOICE_ITEM)
    if "amount" in call.params:
        if item.invoice:
            _check_editable(by_id(call.account.invoices, item.invoice))
        p.check_step(call.params["amount"], item.currency, "amount")
        item.amount_minor = call.params["amount"]
    annotate(item, call.params)
    return item


def _delete(call: Call) -> Deleted:
    item = call.target(kinds.INVOICE_ITEM)
    if item.invoice:
        _check_editable(by_id(call.account.invoices, item.invoice))
    call.account.invoice_items.remove(item)
    return Deleted(item.id)


_FIELDS = {**p.NOTES, "amount": p.signed_amount, "discountable": p.only("false", of=p.boolean)}
_LACKS = """discounts period price_data pricing quantity quantity_decimal tax_behavior tax_code
    tax_rates unit_amount_decimal"""
_RETIRED = "price unit_amount"

ROUTES = (
    Route(
        "POST /v1/invoiceitems",
        kinds.INVOICE_ITEM,
        _create,
        p.Group(
            {
                **_FIELDS,
                "customer": p.text,
                "currency": p.currency,
                "invoice": p.text,
                "subscription": p.text,
            },
            required="customer amount",
            lacks=f"{_LACKS} customer_account",
            retired=_RETIRED,
        ),
    ),
    listing(
        "/v1/invoiceitems",
        kinds.INVOICE_ITEM,
        {
            **CREATED,
            **OF_CUSTOMER,
            "invoice": belonging_to(kinds.INVOICE, lambda _, item: item.invoice),
            "pending": equal(p.boolean, lambda item: item.invoice is None),
        },
        lacks="customer_account",
    ),
    retrieval("/v1/invoiceitems/*", kinds.INVOICE_ITEM),
    Route(
        "POST /v1/invoiceitems/*",
        kinds.INVOICE_ITEM,
        _update,
        p.Group(_FIELDS, lacks=f"{_LACKS} invoicing_rules", retired=_RETIRED),
    ),
    Route("DELETE /v1/invoiceitems/*", kinds.INVOICE_ITEM, _delete, p.Group({})),
)
