"""The current shapes of customers and of what they pay."""

from tillproof.core.twin.account import by_id
from tillproof.core.twin.ids import derive_id, token
from tillproof.core.twin.records import BalanceEntry, Customer, Payment, Record, Refund
from tillproof.core.twin.rendering.view import (
    ACCOUNT_COUNTRY,
    ACCOUNT_NAME,
    Json,
    View,
    address,
    shape,
    shipping,
)


@shape("email")
def account(view: View, _: Record) -> Json:
    return {
        "business_profile": {"name": ACCOUNT_NAME, "support_email": None, "url": None},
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


@shape("customer_account default_source discount test_clock")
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
            "default_payment_method": record.card_id if record.card else None,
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


def _card_details(owner: Customer) -> Json:
    return {
        "brand": "visa",
        "country": (owner.address or {}).get("country"),
        "exp_month": 12,
        "exp_year": 2040,
        "fingerprint": token(owner.id, 16),
        "funding": "credit",
        "last4": "4242",
        "wallet": None,
    }


@shape("customer_account")
def card(_: View, owner: Customer) -> Json:
    return {
        "allow_redisplay": "unspecified",
        "billing_details": _billing_details(owner),
        "card": {**_card_details(owner), "display_brand": "visa"},
        "created": owner.created,
        "customer": owner.id,
        "livemode": False,
        "metadata": owner.card.metadata if owner.card else {},
        "type": "card",
    }


@shape("""application application_fee_amount automatic_payment_methods canceled_at
    cancellation_reason customer_account excluded_payment_method_types last_payment_error
    next_action on_behalf_of payment_method_configuration_details payment_method_options processing
    receipt_email review setup_future_usage shipping source statement_descriptor
    statement_descriptor_suffix transfer_data transfer_group""")
def payment_intent(view: View, record: Payment) -> Json:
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
        "payment_method": by_id(view.account.customers, record.customer).card_id,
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
        "disputed": False,
        "fraud_details": {},
        "livemode": False,
        "metadata": notes.metadata,
        "outcome": {
            "network_status": "approved_by_network",
            "reason": None,
            "risk_level": "normal",
            "seller_message": "Payment complete.",
            "type": "authorized",
        },
        "paid": True,
        "payment_intent": record.id,
        "payment_method": payer.card_id,
        "payment_method_details": {
            "card": {**_card_details(payer), "network": "visa"},
            "type": "card",
        },
        "refunded": refunded_minor == record.amount_minor,
        "status": "succeeded",
    }


@shape("customer_account receipt_number source_transfer_reversal transfer_reversal")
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
        "payment_method": by_id(view.account.customers, payment.customer).card_id,
        "reason": record.reason,
        "status": "succeeded",
    }
