"""Payment intents and charges. A payment succeeds as it is made; then only its notes change."""

from collections.abc import Mapping

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.billing.charging import card_named, charge_card
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.listing import CREATED, belonging_to, listing
from tillproof.core.twin.records import Notes, Payment
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.routes import Call, Route, annotate, annotation, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching


def _create(call: Call) -> Payment:
    params = call.params
    if not (params.get("confirm") and "customer" in params and "payment_method" in params):
        raise Gap("a payment intent without confirm=true, a customer and a payment_method")
    customer = call.named(kinds.CUSTOMER, "customer")
    card = card_named(call, params["payment_method"], "payment_method")
    if card.customer not in (None, customer.id):
        raise Refusal("The payment method belongs to another customer.", param="payment_method")
    p.check_step(params["amount"], params["currency"], "amount")
    payment = charge_card(call, card, customer.id, params["amount"], params["currency"])
    annotate(payment, params)
    return payment


def _off_session(value: Raw, name: str) -> bool:
    return value in ("one_off", "recurring") or p.boolean(value, name)


def _charge_notes(payment: Payment) -> Notes:
    """A charge starts with a copy of its payment intent's notes; updates reach only one."""
    if payment.charge_notes is None:
        payment.charge_notes = Notes(description=payment.description, metadata=payment.metadata)
    return payment.charge_notes


def _intent_notes(payment: Payment) -> Notes:
    _charge_notes(payment)
    return payment


_SEARCH: Mapping[str, Field[Payment]] = {
    **SEARCH_CREATED,
    "amount": Field(Match.NUMBER, lambda _, payment: payment.amount_minor),
    "currency": Field(Match.TOKEN, lambda _, payment: payment.currency),
    "customer": Field(Match.TOKEN, lambda _, payment: payment.customer),
    "status": Field(Match.TOKEN, lambda _, payment: "succeeded"),
}

ROUTES = (
    Route(
        "POST /v1/payment_intents",
        kinds.PAYMENT_INTENT,
        _create,
        p.Group(
            {
                **p.NOTES,
                "amount": p.amount,
                "currency": p.currency,
                "customer": p.text,
                "payment_method": p.text,
                "confirm": p.boolean,
                "off_session": _off_session,
                "return_url": p.text,
                "error_on_requires_action": p.boolean,
                "allowed_payment_method_types": p.Many(p.only("card")),
                "automatic_payment_methods": p.Group(
                    {"enabled": p.boolean, "allow_redirects": p.choice("always never")},
                    required="enabled",
                ),
            },
            required="amount currency",
            lacks="""amount_details application_fee_amount capture_method confirmation_method
                confirmation_token customer_account excluded_payment_method_types hooks mandate
                mandate_data on_behalf_of payment_details payment_method_configuration
                payment_method_data payment_method_options radar_options receipt_email
                setup_future_usage shipping statement_descriptor statement_descriptor_suffix
                transfer_data transfer_group use_stripe_sdk""",
            retired="payment_method_types source",
        ),
    ),
    listing(
        "/v1/payment_intents",
        kinds.PAYMENT_INTENT,
        {**CREATED, **OF_CUSTOMER},
        lacks="customer_account",
    ),
    searching("/v1/payment_intents/search", kinds.PAYMENT_INTENT, _SEARCH),
    retrieval("/v1/payment_intents/*", kinds.PAYMENT_INTENT, lacks="client_secret"),
    annotation(
        "/v1/payment_intents/*",
        kinds.PAYMENT_INTENT,
        p.NOTES,
        lacks="""allowed_payment_method_types amount amount_details application_fee_amount
            capture_method currency customer customer_account excluded_payment_method_types hooks
            payment_details payment_method payment_method_configuration payment_method_data
            payment_method_options receipt_email setup_future_usage shipping statement_descriptor
            statement_descriptor_suffix transfer_data transfer_group""",
        retired="payment_method_types source",
        notes_of=_intent_notes,
    ),
    listing(
        "/v1/charges",
        kinds.CHARGE,
        {
            **CREATED,
            **OF_CUSTOMER,
            "payment_intent": belonging_to(kinds.PAYMENT_INTENT, lambda _, payment: payment.id),
        },
        lacks="transfer_group",
        retired="source",
    ),
    searching(
        "/v1/charges/search",
        kinds.CHARGE,
        {
            **_SEARCH,
            "disputed": Field(Match.TOKEN, lambda a, payment: bool(a.dispute_of(payment))),
            "refunded": Field(Match.TOKEN, lambda a, payment: not a.refundable_minor(payment)),
        },
        lacks="billing_details. payment_method_details.",
        notes_of=lambda payment: payment.charge_notes or payment,
    ),
    retrieval("/v1/charges/*", kinds.CHARGE),
    annotation(
        "/v1/charges/*",
        kinds.CHARGE,
        p.NOTES,
        lacks="customer fraud_details receipt_email shipping transfer_group",
        notes_of=_charge_notes,
    ),
)
