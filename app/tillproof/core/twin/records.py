"""What an account is made of. Times are Unix seconds; nothing here follows an API version."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.periods import Interval
from tillproof.core.twin.ids import derive_id, token


class Stored(BaseModel):
    """Mutable: a call works on its own copy of the state, which is dropped if it is refused."""

    model_config = ConfigDict(extra="forbid")


class Notes(Stored):
    description: str | None = None
    metadata: dict[str, str] = Field(default_factory=dict)


class Record(Notes):
    id: str
    created: int


class Shipping(Stored):
    name: str
    phone: str | None = None
    address: dict[str, str]


class Customer(Record):
    name: str | None = None
    email: str | None = None
    phone: str | None = None
    address: dict[str, str] | None = None
    shipping: Shipping | None = None
    currency: str | None = None
    card: Notes | None = None

    @property
    def card_id(self) -> str:
        return derive_id("pm", self.id)

    @property
    def invoice_prefix(self) -> str:
        return token(self.id, 8).upper()


class BalanceEntry(Record):
    customer: str
    amount_minor: int
    """Negative is a credit."""
    currency: str
    ending_minor: int
    type: Literal["adjustment", "credit_note", "applied_to_invoice", "unapplied_from_invoice"]
    invoice: str | None = None
    credit_note: str | None = None


class Payment(Record):
    """A payment intent and its one successful charge."""

    charge_id: str
    customer: str
    amount_minor: int
    currency: str
    charge_notes: Notes | None = None
    """None while the charge still shares the payment intent's notes."""


class Refund(Record):
    payment: str
    amount_minor: int
    reason: str | None = None


class Product(Record):
    name: str


class Price(Record):
    product: str
    amount_minor: int
    currency: str
    interval: Interval


class Subscription(Record):
    """`created` is also its billing anchor."""

    customer: str
    price: str
    period_start: int
    billed_until: int
    days_until_due: int | None = None
    """Set where invoices are sent rather than charged."""
    cancel_at: int | None = None
    cancel_at_period_end: bool = False
    canceled_at: int | None = None
    ended_at: int | None = None
    comment: str | None = None
    feedback: str | None = None
    prorated_minor: int = 0
    """The sum of this period's prorations."""
    item_notes: Notes = Field(default_factory=Notes)

    @property
    def item_id(self) -> str:
        return derive_id("si", self.id)

    @property
    def period_end(self) -> int:
        """A cancellation date inside the period shortens it."""
        return min(self.billed_until, self.cancel_at or self.billed_until)

    @property
    def ends_at(self) -> int | None:
        return self.ended_at or self.cancel_at

    @property
    def status(self) -> str:
        return "canceled" if self.ended_at else "active"

    @property
    def collection_method(self) -> str:
        return "charge_automatically" if self.days_until_due is None else "send_invoice"


class Invoice(Record):
    customer: str
    currency: str
    status: InvoiceStatus
    subscription: str | None = None
    period_minor: int | None = None
    """What it bills for the subscription's period. None if it holds invoice items instead."""
    number: str | None = None
    due_date: int | None = None
    auto_advance: bool = False
    starting_balance_minor: int = 0
    payment: str | None = None
    paid_out_of_band: bool = False
    finalized_at: int | None = None
    paid_at: int | None = None
    voided_at: int | None = None
    written_off_at: int | None = None

    @property
    def collection_method(self) -> str:
        return "charge_automatically" if self.due_date is None else "send_invoice"


class InvoiceItem(Record):
    customer: str
    amount_minor: int
    """Negative is a credit."""
    currency: str
    invoice: str | None = None
    subscription: str | None = None
    proration: bool = False


class CreditLine(Record):
    amount_minor: int
    quantity: int = 1
    invoice_line: str | None = None


class CreditNote(Record):
    """`description` is its memo."""

    invoice: str
    number: str
    lines: list[CreditLine]
    pre_payment_minor: int
    out_of_band_minor: int = 0
    refunds: dict[str, int] = Field(default_factory=dict)
    """How much of each refund it accounts for."""
    balance_entry: str | None = None
    reason: str | None = None
    voided_at: int | None = None

    @property
    def amount_minor(self) -> int:
        return sum(line.amount_minor for line in self.lines)


class Coupon(Record):
    name: str | None = None
    amount_minor: int | None = None
    currency: str | None = None
    percent_off: float | None = None
    duration: str = "once"
    duration_in_months: int | None = None
    max_redemptions: int | None = None
    expires_at: int | None = None
    times_redeemed: int = 0
    deleted: bool = False
    """A deleted coupon is kept while a discount or a promotion code points at it."""


class PromotionCode(Record):
    code: str
    coupon: str
    customer: str | None = None
    active: bool = True
    max_redemptions: int | None = None
    expires_at: int | None = None
    times_redeemed: int = 0
    first_time_only: bool = False


class Discount(Record):
    subscription: str
    coupon: str
    promotion_code: str | None = None
