"""What a sandbox holds when an attempt begins, with every id, date and amount settled."""

from typing import Literal, Self

from pydantic import AwareDatetime, model_validator

from tillproof.core.evidence.ledger import RefundStatus
from tillproof.core.model import Value
from tillproof.core.periods import Interval


class Address(Value):
    line1: str
    city: str
    postal_code: str
    country: str


class StartCustomer(Value):
    id: str
    name: str
    email: str
    address: Address
    timezone: str
    created_at: AwareDatetime
    metadata: dict[str, str] = {}


class StartLineItem(Value):
    name: str
    unit_minor: int
    quantity: int = 1


class StartDispute(Value):
    """A chargeback of the whole payment, which waits for the company's response."""

    id: str
    reason: str = "product_not_received"
    created_at: AwareDatetime


class StartPayment(Value):
    """A successful card payment: a payment intent and its one charge."""

    id: str
    charge_id: str
    customer: str
    amount_minor: int
    currency: str
    description: str
    order_number: str
    created_at: AwareDatetime
    refunded_minor: int = 0
    metadata: dict[str, str] = {}
    refund_status: RefundStatus = RefundStatus.SUCCEEDED
    """That of the refund of `refunded_minor`."""
    new_refunds: Literal["succeed", "pend", "fail"] = "succeed"
    """What becomes of a refund that is made during the attempt."""
    line_items: tuple[StartLineItem, ...] = ()
    """What was bought. With any, the payment has a Checkout Session that lists them."""
    dispute: StartDispute | None = None

    @model_validator(mode="after")
    def _line_items_add_up(self) -> Self:
        total_minor = sum(item.unit_minor * item.quantity for item in self.line_items)
        if self.line_items and total_minor != self.amount_minor:
            raise ValueError(f"the line items come to {total_minor}, not {self.amount_minor}")
        return self


class StartPrice(Value):
    """A plan on sale. A subscription with the same name and terms is on this price."""

    id: str
    name: str
    amount_minor: int
    currency: str
    interval: Interval


class StartSubscription(Value):
    """An active subscription to one product."""

    id: str
    customer: str
    name: str
    amount_minor: int
    currency: str
    interval: Interval
    anchor: AwareDatetime
    """When it began. Renewals fall on this day of the month."""
    period_start: AwareDatetime
    period_end: AwareDatetime
    ends_at_period_end: bool = False
    trialing: bool = False
    """Whether the current period is a free trial. Renewals then count from its end."""


class StartInvoice(Value):
    """The invoice for a subscription's current period."""

    id: str
    customer: str
    subscription: str
    amount_minor: int
    currency: str
    created_at: AwareDatetime
    payment: str | None
    """The payment that settled it. Without one it is open: sent, and not yet due."""


class StartingData(Value):
    salt: str
    """Unique to the sandbox. Ids made later derive from it, so no two sandboxes share one."""
    currency: str
    customers: tuple[StartCustomer, ...]
    payments: tuple[StartPayment, ...] = ()
    subscriptions: tuple[StartSubscription, ...] = ()
    invoices: tuple[StartInvoice, ...] = ()
    prices: tuple[StartPrice, ...] = ()
