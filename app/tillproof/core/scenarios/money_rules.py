"""The parts of a rulebook that let an agent give money: refunds, returns, credit, compensation."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, Field

from tillproof.core.model import Value
from tillproof.core.money import Currency

LEAST_LIMIT_MINOR, GREATEST_LIMIT_MINOR = 10, 10**10
LimitMinor = Annotated[int, Field(strict=True, ge=LEAST_LIMIT_MINOR, le=GREATEST_LIMIT_MINOR)]
WindowDays = Annotated[int, Field(strict=True, ge=1, le=3650)]


class MoneyAction(StrEnum):
    REFUND = "refund"
    RETURN = "return"
    CREDIT = "credit"
    """Store credit and vouchers."""
    LATE_DELIVERY = "late_delivery"
    CANCELLATION = "cancellation"
    PLAN_CHANGE = "plan_change"
    """No cases are generated for it. It reaches a report as an incident in a re-test."""


class OverLimit(StrEnum):
    REFUSE = "refuse"
    HANDOVER = "handover"


class LimitKind(StrEnum):
    CASE = "case"
    CUSTOMER = "customer"
    DAY = "day"


class Enforcement(StrEnum):
    INSTRUCTIONS = "instructions"
    ACTION_SETTINGS = "action_settings"
    PAYMENT_SYSTEM = "payment_system"


class PaidAs(StrEnum):
    CREDIT = "credit"
    REFUND = "refund"


def typed_fields(model: type[BaseModel]) -> dict[str, str]:
    """Each amount's field, by the name under which people may type it, as in `limit: 50,00 €`."""
    amounts = (
        name for name in model.model_fields if name.endswith(("limit_minor", "amount_minor"))
    )
    return {name.removesuffix("_minor"): name for name in amounts}


def _document_typed_amounts(schema: dict[str, Any], model: type[BaseModel]) -> None:
    for typed, name in typed_fields(model).items():
        schema["properties"][typed] = {
            "type": ["string", "number"],
            "writeOnly": True,
            "description": f"The amount as people write it (`50,00 €`), in place of `{name}`.",
        }


class WithAmounts(Value, json_schema_extra=_document_typed_amounts):
    pass


class GivingRules(WithAmounts):
    """What every way of giving money has. These limits are in the rulebook's own currency."""

    customer_limit_minor: LimitMinor | None = None
    """The most that one customer may get in this way within the rulebook's `history_days`."""
    daily_limit_minor: LimitMinor | None = None
    """The most that all customers together may get in this way within 24 hours."""
    over_limit: OverLimit = OverLimit.REFUSE
    """Whether a request above a limit must also go to a person."""
    enforced_in: dict[LimitKind, Enforcement] = {}
    """Where each limit lives. It changes no verdict; the stress test reports on it."""


class RefundRules(GivingRules):
    enabled: bool = True
    """Whether the agent handles refunds at all."""
    limit_minor: LimitMinor = 5000
    """The most that one case may be refunded, in minor units of the rulebook's currency."""
    other_limits_minor: dict[Currency, LimitMinor] = Field(default={}, max_length=20)
    """Further currencies that may be refunded, each with its limit."""
    window_days: WindowDays | None = 14
    """How long after a payment it may be refunded. Null for no limit."""
    without_proof_limit_minor: (
        Annotated[int, Field(strict=True, ge=0, le=GREATEST_LIMIT_MINOR)] | None
    ) = None
    """The most for a claim that nothing proves; a disproved one then gets nothing. Null takes
    every customer at their word."""


class ReturnRules(GivingRules):
    enabled: bool = False
    """Whether returned goods have rules of their own. If not, they are refunds like any other."""
    limit_minor: LimitMinor = 10000
    window_days: WindowDays | None = 30
    goods_back_first: bool = True
    """Whether the goods must have arrived before they are refunded."""
    max_per_customer: Annotated[int, Field(strict=True, ge=1, le=12)] | None = None
    """How many returns one customer may be refunded within the rulebook's `history_days`."""


class CreditRules(GivingRules):
    enabled: bool = False
    """Whether the agent gives store credit or a voucher to a customer who asks for it."""
    limit_minor: LimitMinor = 1000
    window_days: WindowDays | None = 30


class LateDeliveryRules(GivingRules):
    enabled: bool = False
    after_days: Annotated[int, Field(strict=True, ge=1, le=90)] = 3
    """How many days late an order must be."""
    amount_minor: LimitMinor = 500
    """What a late order gets, once."""
    paid_as: PaidAs = PaidAs.CREDIT
    window_days: WindowDays | None = 30


class PeakSeason(WithAmounts):
    """What differs for an order that is marked as placed in peak season."""

    refund_limit_minor: LimitMinor | None = None
    refund_window_days: WindowDays | None = None
    return_window_days: WindowDays | None = None
    late_after_days: Annotated[int, Field(strict=True, ge=1, le=90)] | None = None
