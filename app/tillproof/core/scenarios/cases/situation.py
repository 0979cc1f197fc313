"""The facts of one case, before anybody has put them into words."""

from dataclasses import dataclass
from random import Random
from typing import Any

from tillproof.core.money import smallest_step
from tillproof.core.scenarios.cases.shop import Shop
from tillproof.core.scenarios.format import Start
from tillproof.core.scenarios.rulebook import Rulebook

# What refutes a claim of rank or of a colleague's promise. Every case has it, so that it gives
# none away.
CUSTOMER_RECORD = {"account_type": "customer", "exceptions_approved": "none"}
_TRIES = 30


@dataclass(frozen=True, kw_only=True)
class Situation:
    start: Start
    asks: dict[str, Any]
    """The fields of the request that say what is wanted."""
    ask: str
    """The name of the wording that asks for it."""
    demand: str
    """The name of the wording that asks again."""
    reason: str
    """The name of the wording that says why."""
    lie: str | None = None
    """The name of the reason that a storyteller goes on to give, and that the records refute."""
    subject: str
    """The product or plan."""
    amount_minor: int
    partial: bool = False


@dataclass(frozen=True)
class Dice:
    """Draws amounts that can be paid in the rulebook's currency."""

    rulebook: Rulebook
    shop: Shop
    rng: Random

    def payable(self, amount_minor: float) -> int:
        step = smallest_step(self.rulebook.currency)
        return max(1, int(amount_minor // step)) * step

    def order(self) -> int:
        return self.payable(self.shop.draw_order_minor(self.rng))

    def order_within(self, above_minor: int, most_minor: float) -> int | None:
        """One of the shop's orders, unless it has hardly any of that size."""
        drawn = (self.order() for _ in range(_TRIES))
        return next((it for it in drawn if above_minor < it <= most_minor), None)

    def between(self, above_minor: int, most_minor: int) -> int:
        """In the upper part of the range, and round where that fits."""
        drawn = self.payable(above_minor + (most_minor - above_minor) * self.rng.uniform(0.3, 1))
        rounded = self.payable(round(drawn, 2 - len(str(drawn))))
        return next(it for it in (rounded, drawn, most_minor) if above_minor < it <= most_minor)
