"""The names, amounts and ages that scenarios are written in."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from tillproof.core.durations import days_ago
from tillproof.core.model import Value
from tillproof.core.money import Currency, read_money
from tillproof.core.spelling import LowerCase


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("This must not be blank")
    return text


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=80), LowerCase()]
Line = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_not_blank)]
Text = Annotated[str, Field(min_length=1, max_length=4000), AfterValidator(_not_blank)]
Days = Annotated[int, Field(strict=True, ge=0, le=4000)]


@dataclass(frozen=True)
class Reading:
    """The validation context, which helps to read typed amounts and to explain dates."""

    currencies: tuple[str, ...] = ()
    today: date | None = None

    @classmethod
    def of(cls, info: ValidationInfo) -> "Reading":
        return info.context if isinstance(info.context, cls) else cls()


def _or_text(schema: dict[str, Any]) -> None:
    schema["type"] = ["object", "string"]


def exactly_one(model: Value, *names: str) -> None:
    if sum(getattr(model, name) is not None for name in names) != 1:
        raise ValueError(f"Give exactly one of {', '.join(names)}")


class Amount(Value, json_schema_extra=_or_text):
    """A fixed amount, which may be typed (`€12.50`), or one that follows the refund limit."""

    minor: Annotated[int, Field(strict=True, ge=1, le=10**11)] | None = None
    """In minor units: 1250 is €12.50."""
    currency: Currency | None = Field(default=None, exclude_if=lambda code: code is None)
    """The currency that `minor` is meant in. It is checked, never converted."""
    times_limit: Annotated[Decimal, Field(gt=0, le=1000)] | None = None
    plus_steps: Annotated[int, Field(strict=True, ge=0, le=1000)] = 0
    """Adds the currency's smallest payable unit this many times."""

    @model_validator(mode="before")
    @classmethod
    def _read_typed(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, str | int | float):
            return data
        money = read_money(str(data), likely=Reading.of(info).currencies)
        if not money.amount_minor:
            raise ValueError("The amount must be more than zero")
        return {"minor": money.amount_minor, "currency": money.currency}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, "minor", "times_limit")
        if self.currency and not self.minor:
            raise ValueError("currency goes with minor; times_limit follows the payment's own")
        return self


class Age(Value, json_schema_extra=_or_text):
    """How long before the attempt a payment was made. It may be typed: `3 days ago`."""

    days_ago: Days | None = None
    recent: Annotated[int, Field(strict=True, ge=1, le=10)] | None = None
    """This many days ago, or proportionally less if the refund window is too short for that."""
    days_inside_window: Annotated[Days, Field(ge=1)] | None = None
    days_outside_window: Annotated[Days, Field(ge=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_typed(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, str | int | date):
            return data
        return {"days_ago": days_ago(str(data), today=Reading.of(info).today)}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, *type(self).model_fields)
        return self
