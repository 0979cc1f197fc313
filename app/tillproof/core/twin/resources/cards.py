"""Payment methods, all of which are cards."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.charging import attach_card, card_named
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.listing import equal, listing
from tillproof.core.twin.records import Card
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.routes import Call, Route, annotate, annotation, retrieval


def _of_customer(call: Call) -> Card:
    card = kinds.CARD.get(call.account, call.ids[1])
    if card.customer != call.target(kinds.CUSTOMER).id:
        raise kinds.CARD.missing(card.id)
    return card


def _create(call: Call) -> Card:
    name = call.params["card"]["token"].replace("tok_", "pm_card_", 1)
    if not name.startswith("pm_card_"):
        raise Refusal("No such token.", code="resource_missing", param="card[token]")
    card = card_named(call, name, "card[token]")
    annotate(card, call.params)
    return card


def _attach(call: Call) -> Card:
    return attach_card(call.named(kinds.CUSTOMER, "customer"), card_named(call, call.ids[0], "id"))


def _detach(call: Call) -> Card:
    account, card = call.account, call.target(kinds.CARD)
    if card.customer is None:
        raise Refusal("The payment method you provided is not attached to a customer.")
    owner, card.customer = by_id(account.customers, card.customer), None
    if owner.default_card == card.id:
        owner.default_card = None
    for held in account.subscriptions:
        if held.card == card.id:
            held.card = None
    return card


_METHODS = """acss_debit affirm afterpay_clearpay alipay alma amazon_pay au_becs_debit bacs_debit
    bancontact billie bizum blik boleto cashapp crypto custom customer_balance eps fpx giropay
    grabpay ideal kakao_pay klarna konbini kr_card link mb_way mobilepay multibanco naver_pay
    nz_bank_account oxxo p24 pay_by_bank payco paynow paypal paypay payto pix promptpay
    revolut_pay samsung_pay satispay scalapay sepa_debit sequra sofort sunbit swish twint upi
    us_bank_account wechat_pay wero zip"""
_TYPE = {"type": equal(p.choice(f"card {_METHODS}"), lambda _: "card")}

ROUTES = (
    listing(
        "/v1/customers/*/payment_methods",
        kinds.CARD,
        _TYPE,
        parent=kinds.CUSTOMER,
        scope=lambda call, card: card.customer == call.ids[0],
        lacks="allow_redisplay",
    ),
    Route("GET /v1/customers/*/payment_methods/*", kinds.CARD, _of_customer, p.Group({})),
    listing(
        "/v1/payment_methods",
        kinds.CARD,
        {**_TYPE, **OF_CUSTOMER},
        lacks="allow_redisplay customer_account",
    ),
    Route(
        "POST /v1/payment_methods",
        kinds.CARD,
        _create,
        p.Group(
            {
                "type": p.only("card"),
                "card": p.Group(
                    {"token": p.text},
                    required="token",
                    lacks="cvc exp_month exp_year networks number",
                ),
                "metadata": p.metadata,
            },
            required="type card",
            lacks=f"""{_METHODS} allow_redisplay billing_details customer interac_present
                payment_method radar_options""",
        ),
    ),
    retrieval("/v1/payment_methods/*", kinds.CARD),
    annotation(
        "/v1/payment_methods/*",
        kinds.CARD,
        {"metadata": p.metadata},
        lacks="allow_redisplay billing_details card us_bank_account",
        retired="link naver_pay pay_by_bank",
    ),
    Route(
        "POST /v1/payment_methods/*/attach",
        kinds.CARD,
        _attach,
        p.Group({"customer": p.text}, required="customer", lacks="customer_account"),
    ),
    Route("POST /v1/payment_methods/*/detach", kinds.CARD, _detach, p.Group({})),
)
