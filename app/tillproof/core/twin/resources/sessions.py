"""Checkout and portal sessions. Nobody opens their links, so making one moves no money."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.listing import CREATED, Filter, belonging_to, equal, listing
from tillproof.core.twin.records import Checkout, PortalSession, Purchase
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.resources.products import INTERVAL, UNIT_AMOUNT, new_price
from tillproof.core.twin.routes import Call, Route, annotate, annotation, retrieval

_SHOWN_BACK = ("cancel_url", "client_reference_id", "customer_email", "success_url")


def _purchase(call: Call, given: p.Params, name: str) -> Purchase:
    account = call.account
    if "price" in given and "price_data" in given:
        raise only_one_of(f"{name}[price]", f"{name}[price_data]")
    if terms := given.get("price_data"):
        price = new_price(call, terms)
        for sold in [price, account.products[-1]] if "product_data" in terms else [price]:
            sold.active, sold.inline = False, True
    elif "price" not in given:
        raise missing_param(f"{name}[price]")
    elif not (price := kinds.PRICE.get(account, given["price"], f"{name}[price]")).active:
        raise Refusal("The price specified is inactive.", param=f"{name}[price]")
    line_id = account.new_id("li")
    return Purchase(id=line_id, created=call.now, price=price.id, quantity=given["quantity"])


def _create_checkout(call: Call) -> Checkout:
    account, params = call.account, call.params
    if params["mode"] == "setup":
        raise Gap("a Checkout Session in setup mode", param="mode")
    if "line_items" not in params:
        raise missing_param("line_items")
    lines = [_purchase(call, it, f"line_items[{n}]") for n, it in enumerate(params["line_items"])]
    prices = [by_id(account.prices, line.price) for line in lines]
    if any(price.interval for price in prices) != (params["mode"] == "subscription"):
        raise Refusal("Use mode=subscription with a recurring price, and only then.", param="mode")
    if len({price.currency for price in prices}) > 1:
        raise Refusal("Every line item must be in the same currency.", param="line_items")
    checkout = Checkout(
        id=account.new_id("cs_test"),
        created=call.now,
        lines=lines,
        mode=params["mode"],
        customer=call.named(kinds.CUSTOMER, "customer").id if "customer" in params else None,
        given={name: params[name] for name in _SHOWN_BACK if name in params},
    )
    annotate(checkout, params)
    account.checkouts.append(checkout)
    return checkout


def _expire(call: Call) -> Checkout:
    checkout = call.target(kinds.CHECKOUT)
    if checkout.status != "open":
        raise Refusal("Only a Checkout Session that is open can be expired.")
    checkout.status = "expired"
    return checkout


def _create_portal(call: Call) -> PortalSession:
    call.named(kinds.CUSTOMER, "customer")
    return PortalSession(id=call.account.new_id("bps"), created=call.real_now, **call.params)


def _has_email(call: Call, checkout: Checkout, details: p.Params) -> bool:
    payer = kinds.CUSTOMER.find(call.account, checkout.customer)
    return payer is not None and payer.email == details["email"]


_PRICE_DATA = p.Group(
    {
        "currency": p.currency,
        "unit_amount": UNIT_AMOUNT,
        "product": p.text,
        "product_data": p.Group(
            {**p.NOTES, "name": p.text},
            required="name",
            lacks="images tax_code tax_details unit_label",
        ),
        "recurring": p.Group(
            {"interval": INTERVAL, "interval_count": p.only("1", of=p.count)}, required="interval"
        ),
    },
    required="currency unit_amount",
    lacks="tax_behavior unit_amount_decimal",
)
_LINE = p.Group(
    {"price": p.text, "price_data": _PRICE_DATA, "quantity": p.count},
    required="quantity",
    lacks="adjustable_quantity metadata tax_rates",
    retired="dynamic_tax_rates",
)
_LOCALES = """auto bg cs da de el en en-AU en-CA en-GB en-IE en-IN en-NZ en-SG es es-419 et fi
    fil fr fr-CA hr hu id it ja ko lt lv ms mt nb nl pl pt pt-BR ro ru sk sl sv th tr
    vi zh zh-HK zh-TW"""
_PATH = "/v1/checkout/sessions"

ROUTES = (
    listing(
        _PATH,
        kinds.CHECKOUT,
        {
            **CREATED,
            **OF_CUSTOMER,
            "customer_details": Filter(p.Group({"email": p.text}, required="email"), _has_email),
            "payment_intent": belonging_to(kinds.PAYMENT_INTENT, lambda _, it: it.payment),
            "status": equal(p.choice("complete expired open"), lambda it: it.status),
            "subscription": belonging_to(kinds.SUBSCRIPTION, lambda _, it: None),
        },
        lacks="customer_account payment_link",
    ),
    retrieval(f"{_PATH}/*", kinds.CHECKOUT),
    listing(
        f"{_PATH}/*/line_items",
        kinds.PURCHASE,
        {},
        parent=kinds.CHECKOUT,
        scope=lambda call, line: line in call.target(kinds.CHECKOUT).lines,
    ),
    Route(
        f"POST {_PATH}",
        kinds.CHECKOUT,
        _create_checkout,
        p.Group(
            {
                **dict.fromkeys(_SHOWN_BACK, p.text),
                "allowed_payment_method_types": p.Many(p.only("card")),
                "customer": p.text,
                "line_items": p.Many(_LINE),
                "metadata": p.metadata,
                "mode": p.choice("payment setup subscription"),
            },
            required="mode",
            lacks="""adaptive_pricing after_expiration allow_promotion_codes
                automatic_tax billing_address_collection
                branding_settings consent_collection currency custom_fields custom_text
                customer_account customer_creation customer_update discounts
                excluded_payment_method_types expires_at integration_identifier
                invoice_creation locale managed_payments name_collection optional_items
                origin_context payment_intent_data payment_method_collection
                payment_method_configuration payment_method_data payment_method_options
                permissions phone_number_collection redirect_on_completion return_url
                saved_payment_method_options setup_intent_data shipping_address_collection
                shipping_options submit_type subscription_data tax_id_collection ui_mode
                wallet_options""",
            retired="payment_method_types",
        ),
    ),
    annotation(
        f"{_PATH}/*",
        kinds.CHECKOUT,
        {"metadata": p.metadata},
        lacks="collected_information line_items payment_intent_data shipping_options",
    ),
    Route(f"POST {_PATH}/*/expire", kinds.CHECKOUT, _expire, p.Group({})),
    Route(
        "POST /v1/billing_portal/sessions",
        kinds.PORTAL_SESSION,
        _create_portal,
        p.Group(
            {"customer": p.text, "return_url": p.text, "locale": p.choice(_LOCALES)},
            required="customer",
            lacks="""after_expiration configuration customer_account flow_data on_behalf_of""",
        ),
    ),
)
