"""The current shapes of customers and of what they pay."""

from tillproof.core.evidence.ledger import RefundStatus
from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.charging import TEST_CARDS
from tillproof.core.twin.ids import derive_id, token
from tillproof.core.twin.records import (
    BalanceEntry,
    Card,
    Customer,
    Dispute,
    Payment,
    Record,
    Refund,
)
from tillproof.core.twin.rendering.view import (
    ACCOUNT_COUNTRY,
    ACCOUNT_NAME,
    Json,
    View,
    address,
    nulls,
    shape,
    shipping,
)

_RESPONSE_SECONDS = 21 * 86_400
_PROFILE_NULLS = """mcc minority_owned_business_designation
    specified_commercial_transactions_act_url support_address support_email
    support_phone support_url url"""
_CHARGED_CARD_NULLS = """amount_authorized authorization_code electronic_commerce_indicator
    installments mandate network_transaction_id three_d_secure transaction_link_id"""
_EVIDENCE_NULLS = """access_activity_log appeal billing_address cancellation_policy
    cancellation_policy_disclosure cancellation_rebuttal customer_communication
    customer_email_address customer_name customer_purchase_ip customer_signature
    duplicate_charge_documentation duplicate_charge_explanation duplicate_charge_id
    product_description receipt refund_policy refund_policy_disclosure
    refund_refusal_explanation service_date service_documentation shipping_address
    shipping_carrier shipping_date shipping_documentation shipping_tracking_number
    uncategorized_file uncategorized_text"""
_WHY = {
    RefundStatus.PENDING: {"pending_reason": "processing"},
    RefundStatus.FAILED: {"failure_reason": "expired_or_canceled_card"},
}


@shape("email")
def account(view: View, _: Record) -> Json:
    return {
        "business_profile": {"name": ACCOUNT_NAME, **nulls(_PROFILE_NULLS)},
        "business_type": "company",
        "capabilities": {"card_payments": "active"},
        "charges_enabled": True,
        "country": ACCOUNT_COUNTRY,
        "default_currency": view.account.currency,
        "details_submitted": True,
        "metadata": {},
        "payouts_enabled": True,
        "type": "standard",
    }


@shape("customer_account default_source discount")
def customer(view: View, record: Customer) -> Json:
    return {
        "address": address(record.address),
        "balance": view.account.balance_minor(record.id, view.account.currency_of(record)),
        "created": record.created,
        "currency": record.currency,
        "delinquent": False,
        "description": record.description,
        "email": record.email,
        "invoice_prefix": record.invoice_prefix,
        "invoice_settings": {
            "custom_fields": None,
            "default_payment_method": record.default_card,
            "footer": None,
            "rendering_options": None,
        },
        "livemode": False,
        "metadata": record.metadata,
        "name": record.name,
        "next_invoice_sequence": view.account.next_invoice_sequence(record.id),
        "phone": record.phone,
        "preferred_locales": [],
        "shipping": shipping(record),
        "tax_exempt": "none",
        "test_clock": record.clock,
    }


@shape("checkout_session customer_account")
def balance_entry(_: View, record: BalanceEntry) -> Json:
    return {
        "amount": record.amount_minor,
        "created": record.created,
        "credit_note": record.credit_note,
        "currency": record.currency,
        "customer": record.customer,
        "description": record.description,
        "ending_balance": record.ending_minor,
        "invoice": record.invoice,
        "livemode": False,
        "metadata": record.metadata,
        "type": record.type,
    }


def _billing_details(owner: Customer) -> Json:
    return {
        "address": address(owner.address or {}),
        "email": owner.email,
        "name": owner.name,
        "phone": owner.phone,
        "tax_id": None,
    }


def _card_details(held: Card, owner: Customer) -> Json:
    brand, last4 = TEST_CARDS[held.token]
    return {
        "brand": brand,
        "country": (owner.address or {}).get("country"),
        "exp_month": 12,
        "exp_year": 2040,
        "fingerprint": token(held.id, 16),
        "funding": "credit",
        "last4": last4,
        **nulls("checks regulated_status wallet"),
    }


@shape("customer_account")
def card(view: View, record: Card) -> Json:
    owner = kinds.CUSTOMER.find(view.account, record.customer) or Customer(id="", created=0)
    details = _card_details(record, owner)
    return {
        "allow_redisplay": "unspecified",
        "billing_details": _billing_details(owner),
        "card": {
            **details,
            "display_brand": details["brand"],
            **nulls("generated_from networks three_d_secure_usage"),
        },
        "created": record.created,
        "customer": record.customer,
        "livemode": False,
        "metadata": record.metadata,
        "type": "card",
    }


@shape("""allowed_payment_method_types application application_fee_amount
    automatic_payment_methods canceled_at cancellation_reason customer_account
    excluded_payment_method_types last_payment_error managed_payments next_action
    on_behalf_of payment_method_configuration_details payment_method_options payment_record
    processing receipt_email review setup_future_usage shipping source statement_descriptor
    statement_descriptor_suffix transfer_data transfer_group""")
def payment_intent(_: View, record: Payment) -> Json:
    return {
        "amount": record.amount_minor,
        "amount_capturable": 0,
        "amount_received": record.amount_minor,
        "capture_method": "automatic",
        "client_secret": f"{record.id}_secret_{token(record.id, 25)}",
        "confirmation_method": "automatic",
        "created": record.created,
        "currency": record.currency,
        "customer": record.customer,
        "description": record.description,
        "latest_charge": record.charge_id,
        "livemode": False,
        "metadata": record.metadata,
        "payment_method": record.card,
        "payment_method_types": ["card"],
        "status": "succeeded",
    }


@shape("""application application_fee application_fee_amount failure_balance_transaction
    failure_code failure_message on_behalf_of receipt_email receipt_number receipt_url review
    shipping source source_transfer statement_descriptor statement_descriptor_suffix transfer_data
    transfer_group""")
def charge(view: View, record: Payment) -> Json:
    payer = by_id(view.account.customers, record.customer)
    notes = record.charge_notes or record
    details = _card_details(by_id(view.account.cards, record.card), payer)
    refunded_minor = view.account.refunded_minor(record.id)
    return {
        "amount": record.amount_minor,
        "amount_captured": record.amount_minor,
        "amount_refunded": refunded_minor,
        "balance_transaction": derive_id("txn", record.charge_id),
        "billing_details": _billing_details(payer),
        "calculated_statement_descriptor": ACCOUNT_NAME.upper(),
        "captured": True,
        "created": record.created,
        "currency": record.currency,
        "customer": record.customer,
        "description": notes.description,
        "disputed": view.account.dispute_of(record) is not None,
        "fraud_details": {},
        "livemode": False,
        "metadata": notes.metadata,
        "outcome": {
            "network_status": "approved_by_network",
            **nulls("advice_code network_advice_code network_decline_code reason"),
            "risk_level": "normal",
            "seller_message": "Payment complete.",
            "type": "authorized",
        },
        "paid": True,
        "payment_intent": record.id,
        "payment_method": record.card,
        "payment_method_details": {
            "card": {**details, "network": details["brand"], **nulls(_CHARGED_CARD_NULLS)},
            "type": "card",
        },
        "refunded": refunded_minor == record.amount_minor,
        "status": "succeeded",
    }


@shape("application customer_account receipt_number source_transfer_reversal transfer_reversal")
def refund(view: View, record: Refund) -> Json:
    payment = by_id(view.account.payments, record.payment)
    return {
        "amount": record.amount_minor,
        "balance_transaction": derive_id("txn", record.id),
        "charge": payment.charge_id,
        "created": record.created,
        "currency": payment.currency,
        "customer": payment.customer,
        "destination_details": {"card": {"type": "refund"}, "type": "card"},
        "metadata": record.metadata,
        "payment_intent": payment.id,
        "payment_method": payment.card,
        "reason": record.reason,
        "status": record.status,
        **_WHY.get(record.status, {}),
    }


@shape("intended_submission_method payment_method_details")
def dispute(view: View, record: Dispute) -> Json:
    payment = by_id(view.account.payments, record.payment)
    return {
        "amount": payment.amount_minor,
        "balance_transactions": [],
        "charge": payment.charge_id,
        "created": record.created,
        "currency": payment.currency,
        "enhanced_eligibility_types": [],
        "evidence": {"enhanced_evidence": {}, **nulls(_EVIDENCE_NULLS)},
        "evidence_details": {
            "due_by": record.created + _RESPONSE_SECONDS,
            "enhanced_eligibility": {},
            "has_evidence": False,
            "past_due": view.now > record.created + _RESPONSE_SECONDS,
            "submission_count": 0,
            "submission_method": "not_submitted",
        },
        "is_charge_refundable": False,
        "livemode": False,
        "metadata": record.metadata,
        "payment_intent": payment.id,
        "reason": record.reason,
        "status": "lost" if record.accepted else "needs_response",
    }
