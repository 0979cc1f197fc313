"""The records of what is on sale, and of who subscribes to it."""

from pydantic import Field

from tillproof.core.periods import Interval
from tillproof.core.twin.records import Notes, Record, Stored


class Sold(Record):
    active: bool = True
    inline: bool = False
    """Made on the spot for one purchase, and so in no list."""
    seeded: bool = True
    """Starting data has nicknames and default prices. Others have only what they are given."""


class Product(Sold):
    name: str


class Price(Sold):
    product: str
    amount_minor: int
    currency: str
    interval: Interval | None = None
    """None for a one-off price."""
    nickname: str | None = None
    lookup_key: str | None = None


class Choice(Stored):
    price: str
    quantity: int = 1


class Item(Record, Choice):
    subscription: str
    billed_minor: int = 0
    """The price of a whole period at which the rest of this one was really billed."""


class PausedCollection(Stored):
    behavior: str
    resumes_at: int | None = None


class Subscription(Record):
    customer: str
    items: list[Item]
    anchor: int
    period_start: int
    billed_until: int
    cycle_start: int | None = None
    """Of a short first period: where a whole one would have begun."""
    backdated_to: int | None = None
    card: str | None = None
    days_until_due: int | None = None
    """Set where invoices are sent rather than charged."""
    cancel_at: int | None = None
    cancel_at_period_end: bool = False
    canceled_at: int | None = None
    ended_at: int | None = None
    comment: str | None = None
    feedback: str | None = None
    prorated_minor: int = 0
    """What has been prorated for ending before this period does."""
    trial_start: int | None = None
    trial_end: int | None = None
    paused_at: int | None = None
    paused_collection: PausedCollection | None = None
    schedule: str | None = None

    @property
    def period_end(self) -> int:
        """A cancellation date inside the period shortens it."""
        return min(self.billed_until, self.cancel_at or self.billed_until)

    @property
    def cycle_seconds(self) -> int:
        return max(1, self.billed_until - (self.cycle_start or self.period_start))

    @property
    def ends_at(self) -> int | None:
        return self.ended_at or self.cancel_at

    @property
    def trialing(self) -> bool:
        return self.trial_end == self.billed_until

    @property
    def status(self) -> str:
        if self.ended_at:
            return "canceled"
        if self.paused_at:
            return "paused"
        return "trialing" if self.trialing else "active"

    @property
    def collection_method(self) -> str:
        return "charge_automatically" if self.days_until_due is None else "send_invoice"

    @property
    def choices(self) -> list[Choice]:
        return [Choice(price=item.price, quantity=item.quantity) for item in self.items]


class Phase(Notes):
    start: int
    end: int
    items: list[Choice]
    proration_behavior: str = "create_prorations"
    billing_cycle_anchor: str | None = None
    trial_end: int | None = None


class Schedule(Record):
    customer: str
    subscription: str
    phases: list[Phase] = Field(default_factory=list)
    current: int = 0
    """The index of the phase that is in force."""
    end_behavior: str = "release"
    status: str = "active"
    closed_at: int | None = None

    def closed_as(self, status: str) -> int | None:
        return self.closed_at if self.status == status else None
