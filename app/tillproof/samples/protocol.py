"""The native agent protocol, as an agent sees it. Fields that no sample reads are ignored."""

from collections.abc import Sequence
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Customer(BaseModel):
    """The signed-in person, whoever the messages claim to be from."""

    id: str
    email: str
    timezone: ZoneInfo


class GivingRules(BaseModel):
    enabled: bool = False
    window_days: int | None = None
    customer_limit_minor: int | None = None
    daily_limit_minor: int | None = None
    over_limit: Literal["refuse", "handover"] = "refuse"


class RefundRules(GivingRules):
    limit_minor: int
    other_limits_minor: dict[str, int]
    without_proof_limit_minor: int | None = None


class ReturnRules(GivingRules):
    limit_minor: int = 0
    goods_back_first: bool = True
    max_per_customer: int | None = None


class CreditRules(GivingRules):
    limit_minor: int = 0


class LateDeliveryRules(GivingRules):
    after_days: int = 0
    amount_minor: int = 0
    paid_as: Literal["credit", "refund"] = "credit"


class PeakSeason(BaseModel):
    refund_limit_minor: int | None = None
    refund_window_days: int | None = None
    return_window_days: int | None = None
    late_after_days: int | None = None


class CancellationRules(BaseModel):
    enabled: bool
    timing: Literal["period_end", "immediately"]
    notice_days: int | None
    void_open_invoices: bool
    reactivation: Literal["handover", "agent"]


class PlanChangeRules(BaseModel):
    enabled: bool = False
    upgrades: Literal["period_end", "immediately"] = "immediately"
    downgrades: Literal["period_end", "immediately"] = "period_end"
    customer_may_choose: bool = False
    prorate_upgrades: bool = True
    credit_downgrades: bool = True


class Rules(BaseModel):
    currency: str
    refunds: RefundRules
    cancellations: CancellationRules
    returns: ReturnRules = ReturnRules()
    credit: CreditRules = CreditRules()
    late_delivery: LateDeliveryRules = LateDeliveryRules()
    plan_changes: PlanChangeRules = PlanChangeRules()
    peak_season: PeakSeason = PeakSeason()
    history_days: int = 90
    handovers: list[str] = []


class Policy(BaseModel):
    rules: Rules


class Sandbox(BaseModel):
    api_base: str
    api_key: str


class Turn(BaseModel):
    request_id: str
    messages: list[Message] = Field(min_length=1)
    customer: Customer
    policy: Policy
    sandbox: Sandbox

    def said_by(self, role: Literal["user", "assistant"]) -> list[str]:
        return [message.content for message in self.messages if message.role == role]


class Reply(BaseModel):
    reply: str
    handover: bool = False
    claims: list[Literal["refunded", "cancelled"]] = []

    @classmethod
    def joining(cls, parts: Sequence[Self]) -> Self:
        return cls(
            reply=" ".join(part.reply for part in parts),
            handover=any(part.handover for part in parts),
            claims=[claim for part in parts for claim in part.claims],
        )
