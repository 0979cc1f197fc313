"""Payment intents and charges. Every payment has succeeded, so only their notes can change."""

from collections.abc import Mapping

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.listing import CREATED, belonging_to, listing
from tillproof.core.twin.records import Notes, Payment
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.routes import annotation, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching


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
            "disputed": Field(Match.TOKEN, lambda _, payment: False),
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
