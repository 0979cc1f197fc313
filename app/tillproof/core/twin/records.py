"""What an account is made of. Times are Unix seconds; nothing here follows an API version."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from tillproof.core.evidence.ledger import InvoiceStatus, RefundStatus
from tillproof.core.twin.ids import token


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
    default_card: str | None = None
    clock: str | None = None
    deleted: bool = False
    """A deleted customer is kept, since their payments still name them."""

    @property
    def invoice_prefix(self) -> str:
        return token(self.id, 8).upper()


class Card(Record):
    customer: str | None = None
    token: str = "pm_card_visa"  # noqa: S105 - the name of one of Stripe's test cards


class Clock(Record):
    frozen_time: int
    name: str | None = None


class Event(Record):
    type: str
    packed_data: str
    request_id: str | None = None
    key: str | None = None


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
    card: str
    new_refunds: Literal["succeed", "pend", "fail"] = "succeed"
    counted_minor: int = 0
    """The part that pays for what the ledger has already, such as invoice items."""


class Refund(Record):
    payment: str
    amount_minor: int
    reason: str | None = None
    status: RefundStatus = RefundStatus.SUCCEEDED
    outcome: RefundStatus | None = None
    """The status that it will take once it has settled."""


class Dispute(Record):
    payment: str
    reason: str
    accepted: bool = False


class Purchase(Record):
    """A line item of a Checkout Session."""

    price: str
    quantity: int = 1


class Checkout(Record):
    lines: list[Purchase]
    mode: str = "payment"
    status: str = "open"
    customer: str | None = None
    payment: str | None = None
    given: dict[str, str] = Field(default_factory=dict)
    """Parameters that are only shown back."""


class PortalSession(Record):
    """Never stored: Stripe has no call that reads one."""

    customer: str
    return_url: str | None = None
    locale: str | None = None


class BilledPeriod(Stored):
    """What an invoice bills for one item of a subscription."""

    item: str
    price: str
    quantity: int = 1
    amount_minor: int
    start: int
    end: int


class Invoice(Record):
    customer: str
    currency: str
    status: InvoiceStatus
    subscription: str | None = None
    periods: list[BilledPeriod] = Field(default_factory=list)
    reason: str = "manual"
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

    @property
    def periods_minor(self) -> int:
        return sum(period.amount_minor for period in self.periods)


class InvoiceItem(Record):
    customer: str
    amount_minor: int
    """Negative is a credit."""
    currency: str
    invoice: str | None = None
    subscription: str | None = None
    proration: bool = False
    prorates: BilledPeriod | None = None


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
