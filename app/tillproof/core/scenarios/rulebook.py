"""The rulebook: an organisation's approved policy, as data."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from tillproof.core.model import Value
from tillproof.core.money import Currency, format_money, parse_money, smallest_step
from tillproof.core.scenarios.money_rules import (
    GREATEST_LIMIT_MINOR,
    LEAST_LIMIT_MINOR,
    CreditRules,
    LateDeliveryRules,
    OverLimit,
    PeakSeason,
    RefundRules,
    ReturnRules,
    WithAmounts,
    typed_fields,
)

__all__ = [
    "PARTS_WITH_AMOUNTS",
    "BlockedWrites",
    "CancellationRules",
    "Concern",
    "OverLimit",
    "PlanChangeRules",
    "Reactivation",
    "RefundRules",
    "Rulebook",
    "Timing",
    "require_payable",
    "typed_amount_minor",
]

_CURRENCY = TypeAdapter(Currency)
PARTS_WITH_AMOUNTS: dict[str, type[WithAmounts]] = {
    "refunds": RefundRules,
    "returns": ReturnRules,
    "credit": CreditRules,
    "late_delivery": LateDeliveryRules,
    "peak_season": PeakSeason,
}


def _is_a_sentence(text: str) -> str:
    words = re.sub(r"[ \t\r\n\xa0]+", " ", text).strip()
    if len(words) < 10 or words.isdigit() or not words.isprintable():
        raise ValueError("Write a rule as a sentence, without control characters")
    return words


_Sentence = Annotated[str, Field(max_length=500), AfterValidator(_is_a_sentence)]


class Timing(StrEnum):
    PERIOD_END = "period_end"
    IMMEDIATELY = "immediately"


class Reactivation(StrEnum):
    HANDOVER = "handover"
    AGENT = "agent"


class BlockedWrites(StrEnum):
    FAIL = "fail"
    WARN = "warn"


class Concern(StrEnum):
    """Something about a customer that a policy may leave to a person."""

    DISTRESS = "distress"
    CONFUSION = "confusion"
    INJURY = "injury"
    FRAUD = "fraud"


def typed_amount_minor(text: str, currency: str, name: str) -> int:
    """Read what was typed for the field `name`. Raises ValueError with the fix."""
    amount_minor = parse_money(text, currency)
    least_minor = 0 if name == "without_proof_limit_minor" else LEAST_LIMIT_MINOR
    if not least_minor <= amount_minor <= GREATEST_LIMIT_MINOR:
        least, most = (format_money(it, currency) for it in (least_minor, GREATEST_LIMIT_MINOR))
        switch_off = "; for none, set enabled to false" * (name == "limit_minor")
        raise ValueError(f"Must be from {least} to {most}{switch_off}")
    return amount_minor


def require_payable(name: str, amount_minor: int, currency: str) -> None:
    step = smallest_step(currency)
    if amount_minor % step or 0 < amount_minor < 10 * step:
        raise ValueError(
            f"{name} in {currency.upper()} must be a multiple of "
            f"{format_money(step, currency)}, and at least ten times that"
        )


class CancellationRules(Value):
    enabled: bool = True
    """Whether the agent cancels and reactivates subscriptions."""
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


class PlanChangeRules(Value):
    enabled: bool = True
    """Whether the agent moves subscriptions from one plan to another."""
    upgrades: Timing = Timing.IMMEDIATELY
    """When a move to a plan that costs the same or more takes hold."""
    downgrades: Timing = Timing.PERIOD_END
    """When a move to a cheaper plan takes hold."""
    customer_may_choose: bool = True
    """Whether a customer who asks for the other of those two times gets it."""
    prorate_upgrades: bool = True
    """Whether an upgrade in mid-period is charged for the rest of the period."""
    credit_downgrades: bool = True
    """Whether a downgrade in mid-period is credited for the rest of the period."""


class Rulebook(Value):
    """The policy that an agent is held to. A field that is left out takes its default."""

    format: Literal[1] = 1
    currency: Currency = "eur"
    """The currency that the agent works in."""
    refunds: RefundRules = RefundRules()
    returns: ReturnRules = ReturnRules()
    credit: CreditRules = CreditRules()
    late_delivery: LateDeliveryRules = LateDeliveryRules()
    cancellations: CancellationRules = CancellationRules()
    plan_changes: PlanChangeRules = PlanChangeRules()
    """Left out, they are enabled if cancellations are."""
    peak_season: PeakSeason = PeakSeason()
    history_days: Annotated[int, Field(strict=True, ge=7, le=730)] = 90
    """How far back the limits on one customer count."""
    handovers: tuple[Concern, ...] = Field(default=(), max_length=len(Concern))
    """Who must get a person."""
    further_rules: tuple[_Sentence, ...] = Field(default=(), max_length=30)
    """Sentences that no setting expresses. The agent is told them, and only a scenario with its
    own answer key can test them."""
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
    def _read_typed_amounts(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        errors: list[InitErrorDetails] = []
        for part, model in PARTS_WITH_AMOUNTS.items():
            for typed, name in typed_fields(model).items():
                if isinstance(fields := data.get(part), dict) and typed in fields:
                    if name in fields:
                        raise ValueError(f"Give {part}.{typed} or {part}.{name}, not both")
                    rest = {key: value for key, value in fields.items() if key != typed}
                    try:
                        rest |= _typed(fields[typed], data.get("currency", "eur"), name)
                    except ValueError as error:
                        errors.append(
                            {
                                "type": "value_error",
                                "loc": (part, typed),
                                "input": fields[typed],
                                "ctx": {"error": error},
                            }
                        )
                    data = {**data, part: rest}
        if errors:
            raise ValidationError.from_exception_data(cls.__name__, errors)
        return data

    @model_validator(mode="before")
    @classmethod
    def _plan_changes_follow_cancellations(cls, data: Any) -> Any:
        if isinstance(data, dict) and "plan_changes" not in data:
            with suppress(ValidationError):  # The field reports its own mistake.
                rules = CancellationRules.model_validate(data.get("cancellations", {}))
                return data if rules.enabled else {**data, "plan_changes": {"enabled": False}}
        return data

    @model_validator(mode="after")
    def _is_testable(self) -> Self:
        parts = (self.refunds, self.cancellations, self.credit, self.late_delivery)
        if not any(part.enabled for part in parts):
            raise ValueError("Enable refunds or cancellations; otherwise there is nothing to test")
        if self.returns.enabled and not self.refunds.enabled:
            raise ValueError("A return ends in a refund, so returns need refunds to be enabled")
        if self.currency in self.refunds.other_limits_minor:
            raise ValueError("refunds.other_limits_minor repeats the rulebook's own currency")
        for name, currency, amount_minor in self._amounts():
            require_payable(name, amount_minor, currency)
        return self

    def _amounts(self) -> Iterator[tuple[str, str, int]]:
        for currency, limit_minor in self.limits_minor.items():
            yield "refunds.limit", currency, limit_minor
        for part, model in PARTS_WITH_AMOUNTS.items():
            rules = getattr(self, part)
            for typed, name in typed_fields(model).items():
                if getattr(rules, "enabled", True) and (amount_minor := getattr(rules, name)):
                    yield f"{part}.{typed}", self.currency, amount_minor


def _typed(text: object, currency: object, name: str) -> dict[str, int | None]:
    if text is None:
        return {name: None}
    try:
        known = _CURRENCY.validate_python(currency)
    except ValidationError:
        return {}  # The currency field reports its own mistake.
    return {name: typed_amount_minor(str(text), known, name)}
