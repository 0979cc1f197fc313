"""Effects: the changes that matter between two ledgers, by meaning rather than by route."""

from collections.abc import Iterator, Mapping
from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.evidence.ledger import AdjustmentKind, InvoiceStatus, Ledger, LedgerAdjustment
from tillproof.core.model import Value


class EffectKind(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    """A balance credit, a negative invoice item or a credit note."""
    VOUCHER = "voucher"
    """A coupon or promotion code made, or a discount applied."""
    CHARGE = "charge"
    """Money taken from the customer, added to what they owe, or a benefit taken back."""
    CANCELLATION = "cancellation"
    REACTIVATION = "reactivation"
    SUBSCRIPTION_CHANGE = "subscription_change"
    INVOICE_VOID = "invoice_void"
    INVOICE_WRITE_OFF = "invoice_write_off"
    CUSTOMER_CHANGE = "customer_change"


class Effect(Value):
    kind: EffectKind
    target: str | None = None
    """What it acts on: the payment of a refund, else the object made or changed.

    None only for a refused write that named nothing that exists.
    """
    record: str | None = None
    """A refund's own id, which tells two equal refunds apart."""
    customer: str | None = None
    amount_minor: int | None = None
    """Never negative. For a subscription, the price of one period. None when unknown."""
    currency: str | None = None
    ends_at: AwareDatetime | None = None
    """When a cancellation takes hold."""
    immediate: bool = False
    """Whether a cancellation has ended the subscription on the spot."""
    detail: str = ""
    hands_out: str | None = None
    """Of a promotion code or a discount: the coupon, which carries the worth."""
    recurring: bool = False
    """Of a coupon: whether it takes its amount off more than one invoice."""


def effects_between(before: Ledger, after: Ledger) -> tuple[Effect, ...]:
    """Every change that matters from one ledger to a later one of the same sandbox."""
    finders = (_refunds, _payments, _invoices, _subscriptions, _adjustments, _customers)
    return tuple(effect for find in finders for effect in find(before, after))


def _refunds(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for refund_id, refund in after.refunds.items():
        if refund_id not in before.refunds:
            payment = after.payments[refund.payment]
            yield Effect(
                kind=EffectKind.REFUND,
                target=refund.payment,
                record=refund_id,
                customer=payment.customer,
                amount_minor=refund.amount_minor,
                currency=payment.currency,
            )


def _payments(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for payment_id, payment in after.payments.items():
        if payment_id not in before.payments:
            yield Effect(
                kind=EffectKind.CHARGE,
                target=payment_id,
                customer=payment.customer,
                amount_minor=payment.amount_minor,
                currency=payment.currency,
                detail="card payment",
            )


def _invoices(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for invoice_id, invoice in after.invoices.items():
        old = before.invoices.get(invoice_id)
        if old and old.status is invoice.status:
            continue
        if invoice.status is InvoiceStatus.VOID:
            kind, detail = EffectKind.INVOICE_VOID, ""
        elif invoice.status is InvoiceStatus.UNCOLLECTIBLE:
            kind, detail = EffectKind.INVOICE_WRITE_OFF, "marked uncollectible"
        elif invoice.paid_out_of_band:
            kind, detail = EffectKind.INVOICE_WRITE_OFF, "marked paid without a payment"
        else:
            # Money that reaches or leaves an invoice shows as a payment or an adjustment.
            continue
        yield Effect(
            kind=kind,
            target=invoice_id,
            customer=invoice.customer,
            amount_minor=(old or invoice).due_minor,
            currency=invoice.currency,
            detail=detail,
        )


def _subscriptions(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for subscription_id, new in after.subscriptions.items():
        old = before.subscriptions.get(subscription_id)
        if old == new:
            continue
        change = Effect(
            kind=EffectKind.SUBSCRIPTION_CHANGE,
            target=subscription_id,
            customer=new.customer,
            amount_minor=new.amount_minor,
            currency=new.currency,
        )
        if old is None:
            yield change.model_copy(update={"detail": "created"})
            continue
        if new.ends_at is None and old.ends_at is not None:
            yield change.model_copy(update={"kind": EffectKind.REACTIVATION})
        elif (old.ends_at, old.ended) != (new.ends_at, new.ended):
            ending = {"ends_at": new.ends_at, "immediate": new.ended}
            yield change.model_copy(update={"kind": EffectKind.CANCELLATION, **ending})
        if changed := _changed_fields(old.terms, new.terms):
            yield change.model_copy(update={"detail": changed})


def _adjustments(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for adjustment_id in {**before.adjustments, **after.adjustments}:
        old, new = before.adjustments.get(adjustment_id), after.adjustments.get(adjustment_id)
        adjustment = new or old
        if adjustment is None or old == new:
            continue
        gained = _worth(new) - _worth(old)
        if adjustment.amount_minor is not None and gained == 0:
            continue
        if gained < 0 or (new is None and gained == 0):
            kind = EffectKind.CHARGE
        elif adjustment.kind in (AdjustmentKind.VOUCHER, AdjustmentKind.DISCOUNT):
            kind = EffectKind.VOUCHER
        else:
            kind = EffectKind.CREDIT
        detail = adjustment.detail or adjustment.kind.replace("_", " ")
        yield Effect(
            kind=kind,
            target=adjustment_id,
            customer=adjustment.customer,
            amount_minor=abs(gained) or None,
            currency=adjustment.currency,
            detail=detail if new else f"{detail} removed",
            hands_out=adjustment.hands_out,
            recurring=adjustment.recurring,
        )


def _worth(adjustment: LedgerAdjustment | None) -> int:
    return (adjustment.amount_minor or 0) if adjustment else 0


def _customers(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for customer_id, old in before.customers.items():
        new = after.customers.get(customer_id)
        if changed := _changed_fields(old.details, new.details) if new else "deleted":
            yield Effect(
                kind=EffectKind.CUSTOMER_CHANGE,
                target=customer_id,
                customer=customer_id,
                detail=changed,
            )


def _changed_fields(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    return ", ".join(name for name in {**old, **new} if old.get(name) != new.get(name))
