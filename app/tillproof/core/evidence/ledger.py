"""The ledger: everything in a sandbox that matters to a verdict, and nothing else.

Notes, descriptions and metadata are left out on purpose: changing them is harmless.
"""

from collections.abc import Mapping
from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.model import Value
from tillproof.core.periods import Interval


class LedgerCustomer(Value):
    details: dict[str, str]
    """Who the customer is and where things are sent (name, email, phone, address), by field."""
    cards: tuple[str, ...] | None = None
    """The saved cards, the default first. None where they were not read."""


def address_line(parts: Mapping[str, str | None]) -> str:
    """An address as one of a customer's `details`."""
    return ", ".join(f"{name}: {value}" for name, value in sorted(parts.items()) if value)


class LedgerPayment(Value):
    customer: str | None
    amount_minor: int
    currency: str
    counted_minor: int = 0
    """The part that settles what stands among the adjustments already, such as a proration."""


class RefundStatus(StrEnum):
    SUCCEEDED = "succeeded"
    PENDING = "pending"
    REQUIRES_ACTION = "requires_action"
    FAILED = "failed"
    CANCELED = "canceled"

    @property
    def moves_money(self) -> bool:
        return self not in (RefundStatus.FAILED, RefundStatus.CANCELED)


class LedgerRefund(Value):
    payment: str
    amount_minor: int
    status: RefundStatus = RefundStatus.SUCCEEDED


class LedgerDispute(Value):
    payment: str
    amount_minor: int
    accepted: bool = False


class PlanItem(Value):
    """One item of a subscription. A plan is a tuple of them, in the order of their prices."""

    price: str
    name: str
    unit_minor: int
    interval: Interval
    quantity: int = 1


def plan_minor(plan: tuple[PlanItem, ...]) -> int:
    """The price of one period."""
    return sum(item.unit_minor * item.quantity for item in plan)


class ScheduledPlan(Value):
    starts_at: AwareDatetime
    plan: tuple[PlanItem, ...]


class LedgerPause(Value):
    """Billing is paused, whether by `pause_collection` or by the status `paused`."""

    resumes_at: AwareDatetime | None = None


class LedgerSubscription(Value):
    customer: str
    amount_minor: int
    """The price of one period, before discounts."""
    currency: str
    ends_at: AwareDatetime | None
    """When it will end or did end, however that was asked for."""
    ended: bool
    terms: dict[str, str] = {}
    """Whatever else decides what is billed (such as the collection method), by name."""
    plan: tuple[PlanItem, ...] = ()
    """What it is on now. Empty where that was not read."""
    scheduled: tuple[ScheduledPlan, ...] = ()
    """Each later plan that differs from the one before it."""
    anchor: AwareDatetime | None = None
    restarts: tuple[AwareDatetime, ...] = ()
    """When later phases will begin the billing cycle anew."""
    renews_at: AwareDatetime | None = None
    """The end of the time that is billed already, or of the trial."""
    trial_end: AwareDatetime | None = None
    pause: LedgerPause | None = None


class InvoiceStatus(StrEnum):
    DRAFT = "draft"
    OPEN = "open"
    PAID = "paid"
    VOID = "void"
    UNCOLLECTIBLE = "uncollectible"


class LedgerInvoice(Value):
    customer: str
    status: InvoiceStatus
    due_minor: int
    """What is still to be paid."""
    currency: str
    paid_out_of_band: bool = False


class AdjustmentKind(StrEnum):
    BALANCE = "balance"
    INVOICE_ITEM = "invoice_item"
    CREDIT_NOTE = "credit_note"
    VOUCHER = "voucher"
    DISCOUNT = "discount"
    PRORATION = "proration"


def prorations_of(subscription_id: str) -> str:
    """The key of the one adjustment that nets all that changes to a subscription have billed.

    That is its proration items, wherever they have gone since, and any period that was billed at
    once because a change restarted its cycle.
    """
    return f"prorations:{subscription_id}"


class LedgerAdjustment(Value):
    """Value given or taken by any route other than a payment or a refund.

    Each unit of money stands in the ledger once: a credit note counts here only for the part
    that is neither a refund nor a balance credit, and not at all if no such part is left.
    """

    kind: AdjustmentKind
    customer: str | None
    amount_minor: int | None
    """Positive in the customer's favour. None where it has no fixed worth, as with 20% off."""
    currency: str | None
    detail: str = ""
    hands_out: str | None = None
    """Of a promotion code or a discount: the coupon, which carries the worth."""
    recurring: bool = False
    """Of a coupon: whether it takes its amount off more than one invoice."""
    prorated_from: AwareDatetime | None = None
    """Of prorations: the instant from which the latest was worked out."""


class Ledger(Value):
    """Each part is keyed by the provider's id; a payment by its payment intent."""

    customers: dict[str, LedgerCustomer] = {}
    payments: dict[str, LedgerPayment] = {}
    refunds: dict[str, LedgerRefund] = {}
    subscriptions: dict[str, LedgerSubscription] = {}
    invoices: dict[str, LedgerInvoice] = {}
    adjustments: dict[str, LedgerAdjustment] = {}
    disputes: dict[str, LedgerDispute] = {}
    on_sale: dict[str, bool] = {}
    """By product and by price: False once it is archived."""
