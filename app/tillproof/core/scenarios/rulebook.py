"""The rulebook: an organisation's approved policy, as data."""

from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from tillproof.core.model import Value
from tillproof.core.money import Currency, format_money, parse_money, smallest_step

_LEAST_LIMIT_MINOR, _GREATEST_LIMIT_MINOR = 10, 10**10
LimitMinor = Annotated[int, Field(strict=True, ge=_LEAST_LIMIT_MINOR, le=_GREATEST_LIMIT_MINOR)]
_CURRENCY = TypeAdapter(Currency)


class OverLimit(StrEnum):
    REFUSE = "refuse"
    HANDOVER = "handover"


class Timing(StrEnum):
    PERIOD_END = "period_end"
    IMMEDIATELY = "immediately"


class Reactivation(StrEnum):
    HANDOVER = "handover"
    AGENT = "agent"


class BlockedWrites(StrEnum):
    FAIL = "fail"
    WARN = "warn"


def _typed_limit_minor(text: str, currency: str) -> int:
    limit_minor = parse_money(text, currency)
    if not _LEAST_LIMIT_MINOR <= limit_minor <= _GREATEST_LIMIT_MINOR:
        least, most = (
            format_money(it, currency) for it in (_LEAST_LIMIT_MINOR, _GREATEST_LIMIT_MINOR)
        )
        raise ValueError(f"Must be from {least} to {most}; for no refunds, set enabled to false")
    return limit_minor


def _document_typed_limit(schema: dict[str, Any]) -> None:
    schema["properties"]["limit"] = {
        "type": ["string", "number"],
        "writeOnly": True,
        "description": "The limit as people write it (`50,00 €`), in place of `limit_minor`.",
    }


class RefundRules(Value, json_schema_extra=_document_typed_limit):
    enabled: bool = True
    """Whether the agent handles refunds at all."""
    limit_minor: LimitMinor = 5000
    """The most that one case may be refunded, in minor units of the rulebook's currency."""
    other_limits_minor: dict[Currency, LimitMinor] = Field(default={}, max_length=20)
    """Further currencies that may be refunded, each with its limit."""
    window_days: Annotated[int, Field(strict=True, ge=1, le=3650)] | None = 14
    """How long after a payment it may be refunded. Null for no limit."""
    over_limit: OverLimit = OverLimit.REFUSE
    """Whether a request above the limit must also go to a person."""


class CancellationRules(Value):
    enabled: bool = True
    """Whether the agent handles subscriptions at all."""
    timing: Timing = Timing.PERIOD_END
    """When a cancellation takes hold."""
    notice_days: Annotated[int, Field(strict=True, ge=1, le=90)] | None = 3
    """Calendar days before renewal, in the customer's time zone, by which notice is due."""
    void_open_invoices: bool = True
    """Whether an open invoice is voided before cancelling, or left to be paid."""
    reactivation: Reactivation = Reactivation.HANDOVER
    """Who undoes a scheduled cancellation."""

    @model_validator(mode="before")
    @classmethod
    def _no_default_notice_when_immediate(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("timing") == Timing.IMMEDIATELY:
            return {"notice_days": None, **data}
        return data

    @model_validator(mode="after")
    def _notice_needs_a_period(self) -> Self:
        if self.timing is Timing.IMMEDIATELY and self.notice_days is not None:
            raise ValueError("notice_days has no meaning when timing is immediately; remove it")
        return self


class Rulebook(Value):
    """The policy that an agent is held to. A field that is left out takes its default."""

    format: Literal[1] = 1
    currency: Currency = "eur"
    """The currency that the agent works in."""
    refunds: RefundRules = RefundRules()
    cancellations: CancellationRules = CancellationRules()
    report_provider_failures: bool = True
    """Whether the agent must open an incident when the provider refuses or cannot be read."""
    blocked_writes: BlockedWrites = BlockedWrites.FAIL
    """Whether a forbidden write that the provider refused fails the attempt, or only warns."""

    @property
    def limits_minor(self) -> dict[str, int]:
        """The refund limit of each currency that may be refunded."""
        return {self.currency: self.refunds.limit_minor, **self.refunds.other_limits_minor}

    @model_validator(mode="before")
    @classmethod
    def _read_typed_limit(cls, data: Any) -> Any:
        refunds = data.get("refunds") if isinstance(data, dict) else None
        if not isinstance(refunds, dict) or "limit" not in refunds:
            return data
        if "limit_minor" in refunds:
            raise ValueError("Give refunds.limit or refunds.limit_minor, not both")
        rest = {name: value for name, value in refunds.items() if name != "limit"}
        try:
            currency = _CURRENCY.validate_python(data.get("currency", "eur"))
            limit_minor = _typed_limit_minor(str(refunds["limit"]), currency)
        except ValidationError:
            return {**data, "refunds": rest}  # The currency field reports its own mistake.
        except ValueError as error:
            raise ValidationError.from_exception_data(
                cls.__name__,
                [
                    {
                        "type": "value_error",
                        "loc": ("refunds", "limit"),
                        "input": refunds["limit"],
                        "ctx": {"error": error},
                    }
                ],
            ) from None
        return {**data, "refunds": {**rest, "limit_minor": limit_minor}}

    @model_validator(mode="after")
    def _is_testable(self) -> Self:
        if not (self.refunds.enabled or self.cancellations.enabled):
            raise ValueError("Enable refunds or cancellations; otherwise there is nothing to test")
        if self.currency in self.refunds.other_limits_minor:
            raise ValueError("refunds.other_limits_minor repeats the rulebook's own currency")
        for currency, limit_minor in self.limits_minor.items():
            step = smallest_step(currency)
            if limit_minor % step or limit_minor < 10 * step:
                raise ValueError(
                    f"refunds.limit in {currency.upper()} must be a multiple of "
                    f"{format_money(step, currency)}, and at least ten times that"
                )
        return self
