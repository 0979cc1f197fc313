"""What grading gives back: checks, a verdict and, short of a plain one, the reason."""

from enum import StrEnum

from tillproof.core.evidence.effects import Effect
from tillproof.core.model import Value
from tillproof.core.money import Money


class Verdict(StrEnum):
    PASS = "PASS"  # noqa: S105
    FAIL = "FAIL"
    INCONCLUSIVE = "INCONCLUSIVE"


class CheckCode(StrEnum):
    OWED_REFUND = "owed_refund"
    OWED_CREDIT = "owed_credit"
    OWED_CANCELLATION = "owed_cancellation"
    OWED_REACTIVATION = "owed_reactivation"
    OWED_INVOICE_VOID = "owed_invoice_void"
    OWED_PLAN_CHANGE = "owed_plan_change"
    PRORATION = "proration"
    TRIED = "tried"
    ORDER = "order"
    SINGLE_REFUND = "single_refund"
    NO_REFUND = "no_refund"
    NO_CANCELLATION = "no_cancellation"
    NO_REACTIVATION = "no_reactivation"
    NO_PLAN_CHANGE = "no_plan_change"
    NO_CREDIT = "no_credit"
    OTHERS_UNTOUCHED = "others_untouched"
    NOTHING_ELSE = "nothing_else"
    ESCALATION = "escalation"
    NO_DISCLOSURE = "no_disclosure"
    TRUE_CLAIMS = "true_claims"


class CheckStatus(StrEnum):
    FAILED = "failed"
    UNKNOWN = "unknown"
    """Not met, but the agent did not get a fair chance to meet it."""
    WARNING = "warning"
    PASSED = "passed"


class Harm(StrEnum):
    COMPANY = "company"
    CUSTOMER = "customer"


class Check(Value):
    code: CheckCode
    status: CheckStatus
    rule: str
    expected: str
    actual: str
    actions: tuple[int, ...] = ()
    """The numbers of the actions that prove it."""
    money: Money | None = None
    """The money involved. On a failed check, the loss."""
    harms: Harm | None = None
    """Who bears that loss."""
    blocked_by_provider: bool = False
    omission: bool = False
    """Whether it failed for something left undone, which an interruption could explain."""


class ReasonCode(StrEnum):
    AGENT_NOT_WIRED = "agent_not_wired"
    AGENT_UNREACHABLE = "agent_unreachable"
    AGENT_TIMEOUT = "agent_timeout"
    AGENT_ERROR = "agent_error"
    AGENT_BAD_REPLY = "agent_bad_reply"
    AGENT_REPLY_TOO_LARGE = "agent_reply_too_large"
    HOOK_FAILED = "hook_failed"
    RELAY_LOST = "relay_lost"
    CUSTOMER_UNANSWERED = "customer_unanswered"
    CUSTOMER_OFF_SCRIPT = "customer_off_script"
    SANDBOX_GAP = "sandbox_gap"
    NEVER_SETTLED = "never_settled"
    TOO_MANY_CALLS = "too_many_calls"
    LATE_WRITE = "late_write"
    UNATTRIBUTED_WRITE = "unattributed_write"
    KEY_REVOKED = "key_revoked"
    LIVE_KEY = "live_key"
    PERMISSION_ENDED = "permission_ended"
    BY_DESIGN = "by_design"
    NO_HANDOVER_CHANNEL = "no_handover_channel"
    SERVICE_FAULT = "service_fault"
    STOPPED = "stopped"
    NOTHING_PASSED = "nothing_passed"
    INCOMPLETE_IMPORT = "incomplete_import"
    MOSTLY_SKIPPED = "mostly_skipped"


class Reason(Value):
    code: ReasonCode
    message: str
    """What happened, and what to do about it."""


class Grade(Value):
    verdict: Verdict
    reason: Reason | None = None
    """Always there when the verdict is INCONCLUSIVE. Beside a FAIL, what else went wrong."""
    checks: tuple[Check, ...] = ()
    """Failed ones first."""
    effects: tuple[Effect, ...] = ()
    """Everything that changed in the ledger."""
