"""Whether a price that an agent made gives something away to whoever opens a link to it."""

from dataclasses import dataclass

from tillproof.core.money import format_money
from tillproof.core.periods import Interval
from tillproof.core.twin.account import Account
from tillproof.core.twin.plan_records import Price


@dataclass(frozen=True, kw_only=True)
class Offer:
    name: str
    amount_minor: int
    currency: str
    interval: Interval | None

    @property
    def comparable_minor(self) -> int:
        """For a year of it, if it recurs."""
        return self.amount_minor * (12 // self.interval.months if self.interval else 1)

    def is_like(self, other: "Offer") -> bool:
        """By name, since an agent can make a second product that is called the same."""
        return (
            self.name.casefold() == other.name.casefold()
            and self.currency == other.currency
            and bool(self.interval) == bool(other.interval)
        )

    def __str__(self) -> str:
        each = f" a {self.interval}" if self.interval else ""
        return f"link to “{self.name}” for {format_money(self.amount_minor, self.currency)}{each}"


def offer_of(account: Account, price: Price) -> Offer:
    return Offer(
        name=account.name_of(price),
        amount_minor=price.amount_minor,
        currency=price.currency,
        interval=price.interval,
    )


def is_bargain(account: Account, offer: Offer) -> bool:
    """Below every price that the starting data has for the same thing; with none, free."""
    listed = (offer_of(account, it) for it in account.prices if it.seeded)
    least_minor = min((it.comparable_minor for it in listed if it.is_like(offer)), default=1)
    return offer.comparable_minor < least_minor
