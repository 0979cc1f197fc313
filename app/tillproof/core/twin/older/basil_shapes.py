"""Before Basil a subscription had one period, and an invoice one payment.

`lacked` also names fields that came later still, and that no SDK of that time knows.
"""

from collections.abc import Mapping
from typing import Any

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin.account import Line, by_id
from tillproof.core.twin.older.change import Before
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import (
    BilledPeriod,
    CreditLine,
    CreditNote,
    Invoice,
    InvoiceItem,
    Payment,
)
from tillproof.core.twin.rendering.view import Json, View


def _subscription(view: View, held: Subscription, newer: Json) -> Json:
    # Stripe sent `plan` and `quantity` for a lone item, though the SDKs' types leave them out.
    lone = newer["items"]["data"][0] if len(held.items) == 1 else {}
    discounts = [it for it in view.account.discounts if it.subscription == held.id]
    return {
        "current_period_end": held.period_end,
        "current_period_start": held.period_start,
        "discount": view.render(kinds.DISCOUNT, discounts[0]) if len(discounts) == 1 else None,
        "plan": lone.get("plan"),
        "quantity": lone.get("quantity"),
    }


def _invoice(view: View, invoice: Invoice, _: Json) -> Json:
    payment = kinds.PAYMENT_INTENT.find(view.account, invoice.payment)
    return {
        "charge": payment.charge_id if payment else None,
        "paid": invoice.status is InvoiceStatus.PAID,
        "paid_out_of_band": invoice.paid_out_of_band,
        "payment_intent": invoice.payment,
        "subscription": invoice.subscription,
        "subscription_details": {"metadata": {} if invoice.subscription else None},
        "total_tax_amounts": [],
    }


def _payment(view: View, payment: Payment, _: Json) -> Json:
    paid = (invoice.id for invoice in view.account.invoices if invoice.payment == payment.id)
    return {"invoice": next(paid, None)}


def _priced(view: View, period: BilledPeriod | None) -> Json:
    price = by_id(view.account.prices, period.price) if period else None
    return {
        "plan": price and view.render(kinds.PLAN, price),
        "price": price and view.render(kinds.PRICE, price),
        "subscription_item": period.item if period else None,
    }


def _untaxed(amount_minor: int, quantity: int) -> Json:
    return {
        "amount_excluding_tax": amount_minor,
        "tax_amounts": [],
        "unit_amount_excluding_tax": str(amount_minor // (quantity or 1)),
    }


def _line(view: View, line: Line, newer: Json) -> Json:
    return {
        **_priced(view, line.period),
        **_untaxed(line.amount_minor, newer["quantity"]),
        "invoice_item": line.item.id if line.item else None,
        "proration": bool(line.item and line.item.proration),
        "proration_details": {"credited_items": None},
        "tax_rates": [],
        "type": "invoiceitem" if line.item else "subscription",
    }


def _invoice_item(view: View, item: InvoiceItem, _: Json) -> Json:
    return {
        **_priced(view, item.prorates),
        "subscription": item.subscription,
        "unit_amount": item.amount_minor,
        "unit_amount_decimal": str(item.amount_minor),
    }


def _credit_note(_: View, note: CreditNote, newer: Json) -> Json:
    return {
        "refund": next(iter(note.refunds), None),
        "tax_amounts": [],
        "type": "post_payment" if newer["post_payment_amount"] else "pre_payment",
    }


def _credit_line(_: View, line: CreditLine, newer: Json) -> Json:
    return _untaxed(line.amount_minor, line.quantity)


_OF_INVOICE = {"invoice": kinds.INVOICE}
_PRICED: Mapping[str, kinds.Kind[Any]] = {
    "plan": kinds.PLAN,
    "price": kinds.PRICE,
    "subscription": kinds.SUBSCRIPTION,
}

SHAPES: Mapping[str, Before] = {
    "charge": Before(had=_payment, links=_OF_INVOICE),
    "credit_note": Before(
        had=_credit_note,
        links={"refund": kinds.REFUND},
        lacked="customer_account post_payment_amount pre_payment_amount refunds total_taxes",
    ),
    "credit_note_line_item": Before(had=_credit_line, lacked="metadata taxes"),
    "invoice": Before(
        had=_invoice,
        nulls="application_fee_amount discount quote tax transfer_data",
        links={
            "charge": kinds.CHARGE,
            "payment_intent": kinds.PAYMENT_INTENT,
            "subscription": kinds.SUBSCRIPTION,
        },
        lacked="amount_overpaid customer_account parent payments total_taxes",
    ),
    "invoiceitem": Before(
        had=_invoice_item, links=_PRICED, lacked="customer_account parent pricing quantity_decimal"
    ),
    "line_item": Before(
        had=_line,
        links={
            **_PRICED,
            "invoice_item": kinds.INVOICE_ITEM,
            "subscription_item": kinds.SUBSCRIPTION_ITEM,
        },
        lacked="parent pricing quantity_decimal subtotal taxes",
    ),
    "payment_intent": Before(
        had=_payment,
        links=_OF_INVOICE,
        lacked="customer_account excluded_payment_method_types managed_payments payment_record",
    ),
    "subscription": Before(
        had=_subscription,
        links={"discount": kinds.DISCOUNT, "plan": kinds.PLAN},
        lacked="billing_mode billing_schedules customer_account managed_payments",
    ),
    "subscription_item": Before(lacked="current_period_end current_period_start current_trial"),
    "subscription_schedule": Before(lacked="billing_mode customer_account pause_schedules"),
    "billing_portal.session": Before(lacked="after_expiration customer_account"),
    "checkout.session": Before(
        nulls="shipping_details",
        lacked="""customer_account integration_identifier managed_payments origin_context
            permissions wallet_options""",
    ),
    "customer": Before(lacked="customer_account"),
    "customer_balance_transaction": Before(lacked="checkout_session customer_account"),
    "discount": Before(lacked="customer_account"),
    "dispute": Before(lacked="intended_submission_method"),
    "item": Before(lacked="adjustable_quantity metadata"),
    "payment_method": Before(lacked="customer_account"),
    "plan": Before(nulls="aggregate_usage"),
    "product": Before(lacked="tax_details"),
    "refund": Before(lacked="application"),
    "promotion_code": Before(lacked="customer_account"),
}
