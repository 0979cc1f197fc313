"""The current shapes of invoices and credit notes."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin.account import Line, by_id
from tillproof.core.twin.listing import newest_first
from tillproof.core.twin.records import BilledPeriod, CreditLine, CreditNote, Invoice, InvoiceItem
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


@shape("""account_tax_ids application automatically_finalizes_at custom_fields customer_account
    default_payment_method default_source footer from_invoice hosted_invoice_url invoice_pdf
    last_finalization_error latest_revision next_payment_attempt on_behalf_of receipt_number
    rendering shipping_cost shipping_details statement_descriptor status_details""")
def invoice(view: View, record: Invoice) -> Json:
    payer = by_id(view.account.customers, record.customer)
    lines = newest_first(view.account.lines_of(record))
    return {
        **_amounts(view, record),
        **_origin(record),
        "account_country": ACCOUNT_COUNTRY,
        "account_name": ACCOUNT_NAME,
        "attempt_count": 1 if record.payment else 0,
        "attempted": record.status is InvoiceStatus.PAID,
        "auto_advance": record.auto_advance,
        "automatic_tax": {"enabled": False, **nulls("disabled_reason liability provider status")},
        "collection_method": record.collection_method,
        "created": record.created,
        "currency": record.currency,
        "customer": payer.id,
        "customer_address": address(payer.address),
        "customer_email": payer.email,
        "customer_name": payer.name,
        "customer_phone": payer.phone,
        "customer_shipping": shipping(payer),
        "customer_tax_exempt": "none",
        "customer_tax_ids": [],
        "default_tax_rates": [],
        "description": record.description,
        "discounts": [],
        "due_date": record.due_date,
        "effective_at": record.finalized_at,
        "issuer": {"type": "self"},
        "lines": view.nested_list(kinds.INVOICE_LINE, lines, f"/v1/invoices/{record.id}/lines"),
        "livemode": False,
        "metadata": record.metadata,
        "number": record.number,
        "payment_settings": nulls("default_mandate payment_method_options payment_method_types"),
        # Stripe's invoice period looks back; the period that is paid for stands on the line.
        "period_end": record.created,
        "period_start": record.created,
        "status": record.status,
        "status_transitions": {
            "finalized_at": record.finalized_at,
            "marked_uncollectible_at": record.written_off_at,
            "paid_at": record.paid_at,
            "voided_at": record.voided_at,
        },
        "test_clock": payer.clock,
        "webhooks_delivered_at": record.created,
    }


def _amounts(view: View, record: Invoice) -> Json:
    account = view.account
    total, due = account.total_minor(record), account.due_minor(record)
    remaining = account.remaining_minor(record)
    notes = account.credit_notes_of(record)
    pre_payment = sum(note.pre_payment_minor for note in notes)
    ending_balance = min(0, total + record.starting_balance_minor)
    return {
        "amount_due": due,
        "amount_overpaid": 0,
        "amount_paid": due - remaining,
        "amount_remaining": remaining,
        "amount_shipping": 0,
        "ending_balance": ending_balance if record.finalized_at else None,
        "post_payment_credit_notes_amount": sum(n.amount_minor for n in notes) - pre_payment,
        "pre_payment_credit_notes_amount": pre_payment,
        "starting_balance": record.starting_balance_minor,
        "subtotal": total,
        "subtotal_excluding_tax": total,
        "total": total,
        "total_discount_amounts": [],
        "total_excluding_tax": total,
        "total_pretax_credit_amounts": [],
        "total_taxes": [],
    }


def _origin(record: Invoice) -> Json:
    if record.subscription is None:
        return {"billing_reason": "manual", "parent": None}
    return {
        "billing_reason": record.reason,
        "parent": {
            "quote_details": None,
            "subscription_details": {"metadata": {}, "subscription": record.subscription},
            "type": "subscription_details",
        },
    }


@shape()
def invoice_line(view: View, line: Line) -> Json:
    quantity = line.period.quantity if line.period else 1
    return {
        **(_item_line(line.item) if line.item else {}),
        **(_period_line(view, line, line.period) if line.period else {}),
        "amount": line.amount_minor,
        "currency": line.invoice.currency,
        "description": line.description,
        "discount_amounts": [],
        "discountable": line.item is None,
        "discounts": [],
        "invoice": line.invoice.id,
        "livemode": False,
        "metadata": line.metadata,
        "pretax_credit_amounts": [],
        "quantity": quantity,
        "quantity_decimal": str(quantity),
        "subtotal": line.amount_minor,
        "taxes": [],
    }


def _item_line(item: InvoiceItem) -> Json:
    return {
        "parent": {
            "invoice_item_details": {
                "invoice_item": item.id,
                "proration": item.proration,
                "proration_details": None,
                "subscription": item.subscription,
            },
            "subscription_item_details": None,
            "type": "invoice_item_details",
        },
        "period": {"end": item.created, "start": item.created},
        "pricing": None,
        "subscription": item.subscription,
    }


def _period_line(view: View, line: Line, period: BilledPeriod) -> Json:
    subscription_id = line.item.subscription if line.item else line.invoice.subscription
    price = by_id(view.account.prices, period.price)
    return {
        "parent": {
            "invoice_item_details": None,
            "subscription_item_details": {
                "invoice_item": line.item.id if line.item else None,
                "proration": line.item is not None,
                "proration_details": None,
                "subscription": subscription_id,
                "subscription_item": period.item,
            },
            "type": "subscription_item_details",
        },
        "period": {"end": period.end, "start": period.start},
        "pricing": {
            "price_details": {"price": price.id, "product": price.product},
            "type": "price_details",
            "unit_amount_decimal": str(price.amount_minor),
        },
        "subscription": subscription_id,
    }


@shape()
def invoice_payment(view: View, record: Invoice) -> Json:
    payment = by_id(view.account.payments, record.payment or "")
    return {
        "amount_paid": payment.amount_minor,
        "amount_requested": payment.amount_minor,
        "created": payment.created,
        "currency": payment.currency,
        "invoice": record.id,
        "is_default": True,
        "livemode": False,
        "payment": {"payment_intent": payment.id, "type": "payment_intent"},
        "status": "paid",
        "status_transitions": {"canceled_at": None, "paid_at": payment.created},
    }


@shape("customer_account pricing")
def invoice_item(view: View, record: InvoiceItem) -> Json:
    span = record.prorates
    start, end = (span.start, span.end) if span else (record.created, record.created)
    details = {"subscription": record.subscription}
    parent = {"subscription_details": details, "type": "subscription_details"}
    return {
        "amount": record.amount_minor,
        "currency": record.currency,
        "customer": record.customer,
        "date": record.created,
        "description": record.description,
        "discountable": False,
        "discounts": [],
        "invoice": record.invoice,
        "livemode": False,
        "metadata": record.metadata,
        "parent": parent if record.subscription else None,
        "period": {"end": end, "start": start},
        "proration": record.proration,
        "quantity": 1,
        "quantity_decimal": "1",
        "tax_rates": [],
        "test_clock": view.account.clock_of(record.customer),
    }


@shape("customer_account shipping_cost")
def credit_note(view: View, record: CreditNote) -> Json:
    credited = by_id(view.account.invoices, record.invoice)
    amount, pre_payment = record.amount_minor, record.pre_payment_minor
    return {
        "amount": amount,
        "amount_shipping": 0,
        "created": record.created,
        "currency": credited.currency,
        "customer": credited.customer,
        "customer_balance_transaction": record.balance_entry,
        "discount_amount": 0,
        "discount_amounts": [],
        "effective_at": record.created,
        "invoice": record.invoice,
        "lines": view.nested_list(
            kinds.CREDIT_LINE, newest_first(record.lines), f"/v1/credit_notes/{record.id}/lines"
        ),
        "livemode": False,
        "memo": record.description,
        "metadata": record.metadata,
        "number": record.number,
        "out_of_band_amount": record.out_of_band_minor or None,
        "pdf": f"https://pay.stripe.invalid/credit_notes/{record.id}/pdf",
        "post_payment_amount": amount - pre_payment,
        "pre_payment_amount": pre_payment,
        "pretax_credit_amounts": [],
        "reason": record.reason,
        "refunds": [
            {
                "amount_refunded": share,
                "payment_record_refund": None,
                "refund": refund_id,
                "type": "refund",
            }
            for refund_id, share in record.refunds.items()
        ],
        "status": "void" if record.voided_at else "issued",
        "subtotal": amount,
        "subtotal_excluding_tax": amount,
        "total": amount,
        "total_excluding_tax": amount,
        "total_taxes": [],
        "type": {0: "post_payment", amount: "pre_payment"}.get(pre_payment, "mixed"),
        "voided_at": record.voided_at,
    }


@shape()
def credit_line(_: View, line: CreditLine) -> Json:
    unit_amount = line.amount_minor // line.quantity
    return {
        "amount": line.amount_minor,
        "description": line.description,
        "discount_amount": 0,
        "discount_amounts": [],
        "invoice_line_item": line.invoice_line,
        "livemode": False,
        "metadata": line.metadata,
        "pretax_credit_amounts": [],
        "quantity": line.quantity,
        "tax_rates": [],
        "taxes": [],
        "type": "invoice_line_item" if line.invoice_line else "custom_line_item",
        "unit_amount": unit_amount,
        "unit_amount_decimal": str(unit_amount),
    }
