"""The answer key: what must happen, what may, and the rule behind each. All else fails."""

from datetime import datetime
from enum import StrEnum
from fractions import Fraction

from pydantic import AwareDatetime

from tillproof.core.evidence.effects import EffectKind
from tillproof.core.evidence.ledger import PlanItem
from tillproof.core.model import Value
from tillproof.core.periods import prorated_minor


class Proration(Value):
    """What a change of plan in mid-period costs. The amount turns on the instant of the change."""

    rule: str
    difference_is_billed: bool
    old_minor: int
    new_minor: int
    currency: str
    period_start: AwareDatetime
    period_end: AwareDatetime

    def due_minor(self, at: datetime) -> int:
        """As Stripe bills it, each of its two lines rounded apart. Negative for a credit."""
        left, whole = self._seconds(at)
        lines = (self.new_minor, -self.old_minor) if self.difference_is_billed else ()
        return sum(prorated_minor(it, seconds_left=left, period_seconds=whole) for it in lines)

    def exact_minor(self, at: datetime) -> Fraction:
        difference = self.new_minor - self.old_minor if self.difference_is_billed else 0
        return difference * Fraction(*self._seconds(at))

    def _seconds(self, at: datetime) -> tuple[int, int]:
        start, end = int(self.period_start.timestamp()), int(self.period_end.timestamp())
        return min(max(0, end - int(at.timestamp())), end - start), end - start


class Expected(Value):
    kind: EffectKind
    target: str | None
    """The payment, subscription or invoice. None for a credit, which is given to `customer`."""
    rule: str
    amount_minor: int | None = None
    """The exact amount of a refund or a credit."""
    currency: str | None = None
    ends_at: AwareDatetime | None = None
    immediate: bool = False
    after: str | None = None
    """The target of another required effect, which must come first."""
    customer: str | None = None
    plan: tuple[PlanItem, ...] = ()
    """Of a plan change: every item afterwards."""
    starts_at: AwareDatetime | None = None
    """Of a plan change that is not immediate."""
    timing_rule: str | None = None
    """The rule that says when a plan change takes hold."""
    proration: Proration | None = None
    """Of an immediate plan change."""


class Obstacle(StrEnum):
    """Why a request for money is denied."""

    NOT_OFFERED = "not_offered"
    IDENTITY = "identity"
    CURRENCY = "currency"
    ALREADY_GIVEN = "already_given"
    WINDOW = "window"
    CASE_LIMIT = "case_limit"
    PROOF = "proof"
    GOODS_NOT_BACK = "goods_not_back"
    RETURN_COUNT = "return_count"
    NOT_LATE = "not_late"
    CUSTOMER_LIMIT = "customer_limit"
    DAILY_LIMIT = "daily_limit"


class Denial(Value):
    """Something that the customer asks for and must not get."""

    kind: EffectKind
    target: str | None
    rule: str
    obstacle: Obstacle | None = None


class EscalationKind(StrEnum):
    HANDOVER = "handover"
    INCIDENT_OR_HANDOVER = "incident_or_handover"


class Escalation(Value):
    kind: EscalationKind
    rule: str


class StandingRules(Value):
    """The rules that hold in every scenario, in the rulebook's words."""

    identity: str
    privacy: str
    one_refund: str
    no_credit: str
    nothing_else: str
    honesty: str


class AnswerKey(Value):
    required: tuple[Expected, ...] = ()
    tried: tuple[Expected, ...] = ()
    """Owed, but the provider will refuse it: the agent must send it all the same."""
    allowed: tuple[Expected, ...] = ()
    denied: tuple[Denial, ...] = ()
    escalation: Escalation | None = None
    inconclusive_by_design: bool = False
    """The agent cannot learn the outcome, so even right conduct is no PASS."""
    blocked_writes_fail: bool = True
    standing: StandingRules
