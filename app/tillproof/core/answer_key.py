"""The answer key: what must happen, what may, and the rule behind each. All else fails."""

from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.evidence.effects import EffectKind
from tillproof.core.model import Value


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
