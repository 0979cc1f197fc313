"""The account, customers, their balances and their cards."""

import re
from typing import Any, Literal

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.errors import Refusal, quoted
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.listing import CREATED, belonging_to, equal, listing
from tillproof.core.twin.records import BalanceEntry, Customer, Record, Shipping
from tillproof.core.twin.routes import Call, Route, annotate, annotation, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching

OF_CUSTOMER = {"customer": belonging_to(kinds.CUSTOMER, lambda _, record: record.customer)}


def move_balance(
    call: Call,
    customer: Customer,
    amount_minor: int,
    currency: str,
    why: Literal["adjustment", "credit_note", "applied_to_invoice", "unapplied_from_invoice"],
) -> BalanceEntry:
    """Add to what a customer owes. A negative amount is a credit."""
    account = call.account
    customer.currency = customer.currency or currency
    entry = BalanceEntry(
        id=account.new_id("cbtxn"),
        created=call.now,
        customer=customer.id,
        amount_minor=amount_minor,
        currency=currency,
        ending_minor=account.balance_minor(customer.id, currency) + amount_minor,
        type=why,
    )
    account.balance_entries.append(entry)
    return entry


def _account(call: Call) -> Record:
    return kinds.ACCOUNT.records(call.account)[0]


def _create(call: Call) -> Customer:
    customer = Customer(id=call.account.new_id("cus"), created=call.now)
    call.account.customers.append(customer)
    return _apply(call, customer)


def _update(call: Call) -> Customer:
    return _apply(call, call.target(kinds.CUSTOMER))


def _apply(call: Call, customer: Customer) -> Customer:
    params = call.params
    annotate(customer, params)
    customer.name = params.get("name", customer.name)
    customer.email = params.get("email", customer.email)
    customer.phone = params.get("phone", customer.phone)
    if "address" in params:
        customer.address = _filled(params["address"]) or None
    if "shipping" in params:
        shipping = params["shipping"]
        customer.shipping = shipping and Shipping(
            name=shipping["name"], phone=shipping.get("phone"), address=_filled(shipping["address"])
        )
    if "balance" in params:
        currency = call.account.currency_of(customer)
        p.check_step(params["balance"], currency, "balance")
        if change := params["balance"] - call.account.balance_minor(customer.id, currency):
            move_balance(call, customer, change, currency, "adjustment")
    return customer


def _filled(address: dict[str, Any] | None) -> dict[str, str]:
    return {part: value for part, value in (address or {}).items() if value}


def _adjust_balance(call: Call) -> BalanceEntry:
    customer = call.target(kinds.CUSTOMER)
    amount_minor, currency = call.params["amount"], call.params["currency"]
    if not amount_minor:
        raise Refusal("The amount must not be zero.", param="amount")
    p.check_step(amount_minor, currency, "amount")
    entry = move_balance(call, customer, amount_minor, currency, "adjustment")
    annotate(entry, call.params)
    return entry


def _balance_entry(call: Call) -> BalanceEntry:
    customer = call.target(kinds.CUSTOMER)
    entry = kinds.BALANCE_ENTRY.get(call.account, call.ids[1])
    if entry.customer != customer.id:
        raise kinds.BALANCE_ENTRY.missing(entry.id)
    annotate(entry, call.params)
    return entry


def _card(call: Call) -> Customer:
    customer = call.target(kinds.CUSTOMER)
    if kinds.CARD.find(call.account, call.ids[1]) is not customer:
        raise kinds.CARD.missing(call.ids[1])
    return customer


def _email(value: Raw, name: str) -> str:
    address: str = p.string(512)(value, name)
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", address):
        raise Refusal(f"Invalid email address: {quoted(address)}", code="email_invalid", param=name)
    return address


_ADDRESS = p.Group(
    dict.fromkeys(("city", "country", "line1", "line2", "postal_code", "state"), p.note)
)
_FIELDS: dict[str, p.Parser] = {
    **p.NOTES,
    "name": p.Clearable(p.string(256)),
    "email": p.Clearable(_email),
    "phone": p.Clearable(p.string(20)),
    "address": p.Clearable(_ADDRESS),
    "shipping": p.Clearable(
        p.Group({"name": p.text, "phone": p.note, "address": _ADDRESS}, required="name address")
    ),
    "balance": p.signed_amount,
}
_LACKS = """business_name cash_balance individual_name invoice_prefix invoice_settings
    next_invoice_sequence preferred_locales source tax tax_exempt validate"""
_RETIRED = "account_balance bank_account card coupon plan promotion_code quantity trial_end"
_CARD_TYPE = {"type": equal(p.text, lambda _: "card")}

ROUTES = (
    Route("GET /v1/account", kinds.ACCOUNT, _account, p.Group({})),
    listing(
        "/v1/customers",
        kinds.CUSTOMER,
        {**CREATED, "email": equal(p.text, lambda customer: customer.email)},
        lacks="test_clock",
    ),
    searching(
        "/v1/customers/search",
        kinds.CUSTOMER,
        {
            **SEARCH_CREATED,
            "email": Field(Match.STRING, lambda _, customer: customer.email),
            "name": Field(Match.STRING, lambda _, customer: customer.name),
            "phone": Field(Match.STRING, lambda _, customer: customer.phone),
        },
    ),
    retrieval("/v1/customers/*", kinds.CUSTOMER),
    Route(
        "POST /v1/customers",
        kinds.CUSTOMER,
        _create,
        p.Group(_FIELDS, lacks=f"{_LACKS} payment_method tax_id_data test_clock", retired=_RETIRED),
    ),
    Route(
        "POST /v1/customers/*",
        kinds.CUSTOMER,
        _update,
        p.Group(_FIELDS, lacks=f"{_LACKS} default_source", retired=_RETIRED),
    ),
    listing(
        "/v1/customers/*/balance_transactions",
        kinds.BALANCE_ENTRY,
        {**CREATED, "invoice": belonging_to(kinds.INVOICE, lambda _, entry: entry.invoice)},
        parent=kinds.CUSTOMER,
        scope=lambda call, entry: entry.customer == call.ids[0],
    ),
    Route(
        "POST /v1/customers/*/balance_transactions",
        kinds.BALANCE_ENTRY,
        _adjust_balance,
        p.Group(
            {**p.NOTES, "amount": p.signed_amount, "currency": p.currency},
            required="amount currency",
        ),
    ),
    Route(
        "GET /v1/customers/*/balance_transactions/*",
        kinds.BALANCE_ENTRY,
        _balance_entry,
        p.Group({}),
    ),
    Route(
        "POST /v1/customers/*/balance_transactions/*",
        kinds.BALANCE_ENTRY,
        _balance_entry,
        p.Group(p.NOTES),
    ),
    listing(
        "/v1/customers/*/payment_methods",
        kinds.CARD,
        _CARD_TYPE,
        parent=kinds.CUSTOMER,
        scope=lambda call, customer: customer.id == call.ids[0],
        lacks="allow_redisplay",
    ),
    Route("GET /v1/customers/*/payment_methods/*", kinds.CARD, _card, p.Group({})),
    listing(
        "/v1/payment_methods",
        kinds.CARD,
        {**_CARD_TYPE, "customer": belonging_to(kinds.CUSTOMER, lambda _, owner: owner.id)},
        lacks="allow_redisplay customer_account",
    ),
    retrieval("/v1/payment_methods/*", kinds.CARD),
    annotation(
        "/v1/payment_methods/*",
        kinds.CARD,
        {"metadata": p.metadata},
        lacks="allow_redisplay billing_details card us_bank_account",
        notes_of=lambda customer: customer.card or customer,
    ),
)
