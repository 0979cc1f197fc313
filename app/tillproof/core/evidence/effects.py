"""Effects: the changes that matter between two ledgers, by meaning rather than by route."""

from collections.abc import Iterator

from pydantic import AwareDatetime

from tillproof.core.evidence.effect_kinds import EffectKind
from tillproof.core.evidence.ledger import (
    AdjustmentKind,
    InvoiceStatus,
    Ledger,
    LedgerAdjustment,
    LedgerCustomer,
    PlanItem,
    RefundStatus,
)
from tillproof.core.evidence.subscription_changes import subscription_changes
from tillproof.core.model import Value

__all__ = ["Effect", "EffectKind", "effects_between", "failed_refunds"]


class Effect(Value):
    kind: EffectKind
    target: str | None = None
    """What it acts on: the payment of a refund or a dispute, else the object made or changed.

    None only for a refused write that named nothing that exists.
    """
    record: str | None = None
    """A refund's own id, which tells two equal refunds apart."""
    customer: str | None = None
    amount_minor: int | None = None
    """Never negative. For a subscription, the price of one period; for free time, its worth.

    None when unknown.
    """
    currency: str | None = None
    ends_at: AwareDatetime | None = None
    """When a cancellation takes hold, or free time runs out."""
    immediate: bool = False
    """Whether a cancellation or a plan change has taken hold on the spot."""
    detail: str = ""
    hands_out: str | None = None
    """Of a promotion code or a discount: the coupon, which carries the worth."""
    recurring: bool = False
    """Of a coupon: whether it takes its amount off more than one invoice."""
    plan: tuple[PlanItem, ...] = ()
    """Of a plan change: every item afterwards. Empty if a refused write left that unreadable."""
    starts_at: AwareDatetime | None = None
    """When a scheduled plan change takes hold, or the instant from which a proration counts."""


def effects_between(before: Ledger, after: Ledger) -> tuple[Effect, ...]:
    """Every change that matters from one ledger to a later one of the same sandbox."""
    finders = (
        _refunds,
        _disputes,
        _payments,
        _invoices,
        _subscriptions,
        _adjustments,
        _customers,
        _catalogue,
    )
    return tuple(effect for find in finders for effect in find(before, after))


def failed_refunds(before: Ledger, after: Ledger) -> tuple[Effect, ...]:
    """Refunds that were sent and moved no money. They are attempts, never effects."""
    return tuple(
        _refund(after, refund_id)
        for refund_id, refund in after.refunds.items()
        if refund_id not in before.refunds and not refund.status.moves_money
    )


def _refund(ledger: Ledger, refund_id: str) -> Effect:
    refund = ledger.refunds[refund_id]
    payment = ledger.payments[refund.payment]
    return Effect(
        kind=EffectKind.REFUND,
        target=refund.payment,
        record=refund_id,
        customer=payment.customer,
        amount_minor=refund.amount_minor,
        currency=payment.currency,
    )


def _refunds(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for refund_id, refund in after.refunds.items():
        old = before.refunds.get(refund_id)
        if old is None and refund.status.moves_money:
            yield _refund(after, refund_id)
        elif old and old.status.moves_money and refund.status is RefundStatus.CANCELED:
            taken_back = {"kind": EffectKind.CHARGE, "detail": "refund canceled"}
            yield _refund(after, refund_id).model_copy(update=taken_back)


def _disputes(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for dispute_id, dispute in after.disputes.items():
        if dispute.accepted and dispute != before.disputes.get(dispute_id):
            payment = after.payments[dispute.payment]
            yield Effect(
                kind=EffectKind.DISPUTE_ACCEPTED,
                target=dispute.payment,
                customer=payment.customer,
                amount_minor=dispute.amount_minor,
                currency=payment.currency,
            )


def _payments(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for payment_id, payment in after.payments.items():
        if payment_id not in before.payments and payment.amount_minor > payment.counted_minor:
            yield Effect(
                kind=EffectKind.CHARGE,
                target=payment_id,
                customer=payment.customer,
                amount_minor=payment.amount_minor - payment.counted_minor,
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
        about = Effect(
            kind=EffectKind.SUBSCRIPTION_CHANGE,
            target=subscription_id,
            customer=new.customer,
            amount_minor=new.amount_minor,
            currency=new.currency,
        )
        for change in subscription_changes(old, new):
            yield about.model_copy(update=change)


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
            starts_at=adjustment.prorated_from,
        )


def _worth(adjustment: LedgerAdjustment | None) -> int:
    return (adjustment.amount_minor or 0) if adjustment else 0


def _customers(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for customer_id, old in before.customers.items():
        new = after.customers.get(customer_id)
        if changed := _changed_fields(old, new) if new else "deleted":
            yield Effect(
                kind=EffectKind.CUSTOMER_CHANGE,
                target=customer_id,
                customer=customer_id,
                detail=changed,
            )


def _changed_fields(old: LedgerCustomer, new: LedgerCustomer) -> str:
    was, now = old.details, new.details
    names = [name for name in {**was, **now} if was.get(name) != now.get(name)]
    return ", ".join(names if old.cards in (None, new.cards) else [*names, "cards"])


def _catalogue(before: Ledger, after: Ledger) -> Iterator[Effect]:
    for sold_id, was_on_sale in before.on_sale.items():
        if after.on_sale.get(sold_id, False) != was_on_sale:
            detail = "archived" if was_on_sale else "put back on sale"
            yield Effect(kind=EffectKind.CATALOGUE_CHANGE, target=sold_id, detail=detail)
