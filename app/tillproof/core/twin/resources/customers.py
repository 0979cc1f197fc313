"""The account, customers, and their balances."""

import re
from typing import Any

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.billing.charging import attach_card, card_named, saved_card
from tillproof.core.twin.billing.cycles import end_now
from tillproof.core.twin.billing.invoicing import move_balance
from tillproof.core.twin.errors import Refusal, quoted
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.listing import CREATED, belonging_to, equal, listing
from tillproof.core.twin.records import BalanceEntry, Customer, Record, Shipping
from tillproof.core.twin.routes import Call, Deleted, Route, annotate
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching

_CUSTOMERS_A_CLOCK = 3
OF_CUSTOMER = {"customer": belonging_to(kinds.CUSTOMER, lambda _, record: record.customer)}


def _account(call: Call) -> Record:
    return kinds.ACCOUNT.records(call.account)[0]


def _create(call: Call) -> Customer:
    customer = Customer(id=call.account.new_id("cus"), created=call.now)
    call.account.customers.append(customer)
    if "test_clock" in call.params:
        customer.clock = call.named(kinds.CLOCK, "test_clock").id
        if sum(it.clock == customer.clock for it in call.account.customers) > _CUSTOMERS_A_CLOCK:
            message = f"A test clock can have up to {_CUSTOMERS_A_CLOCK} customers."
            raise Refusal(message, param="test_clock")
    if name := call.params.get("payment_method"):
        card = attach_card(customer, card_named(call, name, "payment_method"))
        # A test card that is named twice in one call is one card.
        if call.params.get("invoice_settings", {}).get("default_payment_method") == name:
            call.params["invoice_settings"]["default_payment_method"] = card.id
    return _apply(call, customer)


def _retrieve(call: Call) -> Customer | Deleted:
    if any(it.deleted and it.id == call.ids[0] for it in call.account.customers):
        return Deleted(call.ids[0])
    return call.target(kinds.CUSTOMER)


def delete_customer(call: Call, customer: Customer) -> Deleted:
    """Their subscriptions end at once and their cards are detached. Their payments stay."""
    for held in call.account.subscriptions:
        if held.customer == customer.id and not held.ended_at:
            end_now(call, held, prorate=False, invoice=False)
    for card in call.account.cards:
        if card.customer == customer.id:
            card.customer = None
    customer.deleted, customer.default_card = True, None
    return Deleted(customer.id)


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
    if "default_payment_method" in params.get("invoice_settings", {}):
        name = params["invoice_settings"]["default_payment_method"]
        param = "invoice_settings[default_payment_method]"
        customer.default_card = name and saved_card(call, customer.id, name, param).id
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
    "invoice_settings": p.Group(
        {"default_payment_method": p.note}, lacks="custom_fields footer rendering_options"
    ),
}
_LACKS = """business_name cash_balance individual_name invoice_prefix
    next_invoice_sequence preferred_locales source tax tax_exempt validate"""
_RETIRED = "account_balance bank_account card coupon plan promotion_code quantity trial_end"

ROUTES = (
    Route("GET /v1/account", kinds.ACCOUNT, _account, p.Group({})),
    listing(
        "/v1/customers",
        kinds.CUSTOMER,
        {
            **CREATED,
            "email": equal(p.text, lambda customer: customer.email),
            "test_clock": belonging_to(kinds.CLOCK, lambda _, customer: customer.clock),
        },
        scope=lambda call, customer: "test_clock" in call.params or not customer.clock,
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
    Route("GET /v1/customers/*", kinds.CUSTOMER, _retrieve, p.Group({})),
    Route(
        "DELETE /v1/customers/*",
        kinds.CUSTOMER,
        lambda call: delete_customer(call, call.target(kinds.CUSTOMER)),
        p.Group({}),
    ),
    Route(
        "POST /v1/customers",
        kinds.CUSTOMER,
        _create,
        p.Group(
            {**_FIELDS, "payment_method": p.text, "test_clock": p.text},
            lacks=f"{_LACKS} tax_id_data",
            retired=_RETIRED,
        ),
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
)
