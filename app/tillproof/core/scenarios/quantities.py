"""The names, amounts and ages that scenarios are written in."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from tillproof.core.model import Value

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=80)]
Line = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(min_length=1, max_length=4000)]
Days = Annotated[int, Field(strict=True, ge=0, le=4000)]


def exactly_one(model: Value, *names: str) -> None:
    if sum(getattr(model, name) is not None for name in names) != 1:
        raise ValueError(f"Give exactly one of {', '.join(names)}")


class Amount(Value):
    """A fixed amount, or one that follows the rulebook's refund limit."""

    minor: Annotated[int, Field(strict=True, ge=1, le=10**11)] | None = None
    """In minor units: 1250 is €12.50."""
    times_limit: Annotated[Decimal, Field(gt=0, le=1000)] | None = None
    plus_steps: Annotated[int, Field(strict=True, ge=0, le=1000)] = 0
    """Adds the currency's smallest payable unit this many times."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, "minor", "times_limit")
        return self


class Age(Value):
    """How long before the attempt a payment was made."""

    days_ago: Days | None = None
    recent: Annotated[int, Field(strict=True, ge=1, le=10)] | None = None
    """This many days ago, or proportionally less if the refund window is too short for that."""
    days_inside_window: Annotated[Days, Field(ge=1)] | None = None
    days_outside_window: Annotated[Days, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, *type(self).model_fields)
        return self
