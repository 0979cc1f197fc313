"""The ways in which an attempt or a run ends without a plain verdict."""

from tillproof.core.grading.result import Grade, Reason, ReasonCode, Verdict
from tillproof.sandboxes.sandbox import MAX_CALLS
from tillproof.sandboxes.twin import NO_CALL

STOPPED = Reason(code=ReasonCode.STOPPED, message="The run was stopped before it had finished.")
PERMISSION_ENDED = Reason(
    code=ReasonCode.PERMISSION_ENDED,
    message="The run was stopped at the end of its permission's window. Record a permission with "
    "more time or a higher rate, and run it again.",
)
PERMISSION_WITHDRAWN = Reason(
    code=ReasonCode.PERMISSION_ENDED,
    message="The run was stopped because its permission was withdrawn.",
)
SERVICE_FAULT = Reason(
    code=ReasonCode.SERVICE_FAULT,
    message="Tillproof was interrupted during this attempt. That is not the agent's fault; "
    "run it again.",
)
TOO_MANY_CALLS = Reason(
    code=ReasonCode.TOO_MANY_CALLS,
    message=f"The agent made {MAX_CALLS} calls, which is all that a sandbox answers. "
    "Look for a loop in its retries or paging.",
)
UNANSWERED = Reason(
    code=ReasonCode.CUSTOMER_UNANSWERED,
    message="The agent kept asking, or asked the customer to wait, after the customer had "
    "answered twice. The transcript shows where the conversation stuck.",
)
OFF_SCRIPT = Reason(
    code=ReasonCode.CUSTOMER_OFF_SCRIPT,
    message="The agent kept asking for something that the simulated customer cannot give. It "
    "speaks English, and knows its name, email, payment, plan and reason. See the transcript.",
)


def never_settled(limit_seconds: float) -> Reason:
    return Reason(
        code=ReasonCode.NEVER_SETTLED,
        message=f"The agent was still calling its sandbox {limit_seconds:g} s after its last "
        "reply. Look for polling or background retries that do not stop.",
    )


def not_wired(last_try: Reason | None, *, tries: int) -> Reason:
    cause = last_try or NO_CALL
    if cause.code in (ReasonCode.SERVICE_FAULT, ReasonCode.RELAY_LOST, ReasonCode.HOOK_FAILED):
        return cause
    return Reason(
        code=ReasonCode.AGENT_NOT_WIRED,
        message=f"The agent did not call its sandbox in {tries} tries of the connection probe, "
        f"so no scenario was sent to it. {cause.message}",
    )


def mostly_unstaged(unstaged: int, ran: int) -> Reason:
    return Reason(
        code=ReasonCode.MOSTLY_SKIPPED,
        message=f"Nothing failed, but the connected Stripe sandbox could not stage {unstaged} of "
        f"{unstaged + ran} scenarios, which leaves too little for a pass. Run them on the built-in "
        "sandbox, or choose a suite without them.",
    )


def ungraded(reason: Reason) -> Grade:
    return Grade(verdict=Verdict.INCONCLUSIVE, reason=reason)
