"""What a sandbox holds when an attempt begins, with every id, date and amount settled."""

from pydantic import AwareDatetime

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
