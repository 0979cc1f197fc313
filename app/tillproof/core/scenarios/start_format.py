"""The starting data of a scenario, as it is written."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field

from tillproof.core.model import Value
from tillproof.core.money import Currency
from tillproof.core.periods import Interval
from tillproof.core.scenarios.orders import Order
from tillproof.core.scenarios.quantities import Age, Amount, Line, Name


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("Use an IANA time zone, such as Europe/Berlin") from None
    return name


Note = Annotated[str, Field(min_length=1, max_length=500)]


class Owner(StrEnum):
    CUSTOMER = "customer"
    OTHER = "other"


class Payment(Value):
    description: Line
    amount: Amount
    paid: Age = Age(recent=1)
    owner: Owner = Owner.CUSTOMER
    """The signed-in customer, or another one."""
    currency: Literal["outside_rulebook"] | Currency | None = None
    """Left out, the rulebook's own."""
    refunded: Amount | None = None
    """How much of it has been refunded already."""
    subscription: Name | None = None
    """The subscription whose current period this payment began."""
    order: Order = Order()
    metadata: dict[Name, Note] = Field(default={}, max_length=20)
    """Whatever else the payment's metadata holds."""


class Renewal(StrEnum):
    IN_GOOD_TIME = "in_good_time"
    TOO_SOON_FOR_NOTICE = "too_soon_for_notice"


class Subscription(Value):
    name: Line
    amount: Amount = Amount(times_limit=Decimal("0.6"))
    """The price of one period. A payment that names this subscription sets it instead."""
    interval: Interval = Interval.MONTH
    """Becomes a year when the renewal or the notice period would not fit in a month."""
    renews: Renewal | Annotated[int, Field(strict=True, ge=1, le=360)] = Renewal.IN_GOOD_TIME
    """In this many days, or placed against the rulebook's notice deadline."""
    owner: Owner = Owner.CUSTOMER
    set_to_end: bool = False
    open_invoice: bool = False
    """Whether the current period's invoice is still unpaid."""


class Plan(Value):
    """A plan on sale. It is billed as often, and in the same currency, as the subscriptions."""

    name: Line
    amount: Amount
    """The price of one period."""


class Start(Value):
    """The starting data. Other customers and older payments are always added to it."""

    timezone: Annotated[Line, AfterValidator(_known_zone)] = "Europe/Berlin"
    """The customer's. `renews: too_soon_for_notice` picks its own."""
    customer_metadata: dict[Name, Note] = Field(default={}, max_length=20)
    payments: dict[Name, Payment] = Field(default={}, max_length=20)
    subscriptions: dict[Name, Subscription] = Field(default={}, max_length=5)
    plans: dict[Name, Plan] = Field(default={}, max_length=10)
    """Those on sale besides the ones that are subscribed to."""
