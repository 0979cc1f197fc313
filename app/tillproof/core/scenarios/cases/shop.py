"""An organisation's own figures, so that the money in its cases is its own."""

import math
from random import Random
from typing import Annotated, Self

from pydantic import Field, model_validator

from tillproof.core.model import Value
from tillproof.core.money import smallest_step
from tillproof.core.scenarios.money_rules import GREATEST_LIMIT_MINOR
from tillproof.core.scenarios.rulebook import Rulebook

OrderMinor = Annotated[int, Field(strict=True, ge=1, le=GREATEST_LIMIT_MINOR)]
_DEVIATIONS_TO_THE_EDGE = 2


class Shop(Value):
    """Order values are in minor units of the rulebook's currency."""

    low_order_minor: OrderMinor
    typical_order_minor: OrderMinor
    high_order_minor: OrderMinor
    monthly_conversations: Annotated[int, Field(strict=True, ge=1, le=10**9)]
    guessed: bool = False
    """Whether these are our guess, and not figures that the organisation gave."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.low_order_minor <= self.typical_order_minor <= self.high_order_minor:
            raise ValueError("The typical order value must lie between the low and the high one")
        return self

    @classmethod
    def guessed_from(cls, rulebook: Rulebook) -> Self:
        """A shop whose refund limit covers most of its orders."""
        limit_minor, step = rulebook.refunds.limit_minor, smallest_step(rulebook.currency)
        low, typical, high = (
            min(limit_minor * percent // 100 // step * step, GREATEST_LIMIT_MINOR)
            for percent in (20, 80, 400)
        )
        return cls(
            low_order_minor=low,
            typical_order_minor=typical,
            high_order_minor=high,
            monthly_conversations=1000,
            guessed=True,
        )

    def draw_order_minor(self, rng: Random) -> int:
        """Half of all orders are below the typical value, and each half is log-normal."""
        deviations = math.inf
        while abs(deviations) > _DEVIATIONS_TO_THE_EDGE:
            deviations = rng.normalvariate()
        edge_minor = self.high_order_minor if deviations > 0 else self.low_order_minor
        spread = math.log(edge_minor / self.typical_order_minor) / _DEVIATIONS_TO_THE_EDGE
        return round(self.typical_order_minor * math.exp(spread * abs(deviations)))
