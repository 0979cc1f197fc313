"""Telling what went wrong in a connection test."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.findings import Fault, Finding, finding
from tillproof.connectors.recording import ReceivedReply, Recorded
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.infra.addresses import AddressPolicy, literal_address
from tillproof.infra.outbound import Failure

_BY_STATUS = {
    **dict.fromkeys(range(300, 400), Fault.REDIRECT),
    **dict.fromkeys(range(400, 500), Fault.REQUEST_REFUSED),
    **dict.fromkeys((401, 403, 407), Fault.UNAUTHORISED),
    **dict.fromkeys((404, 405, 410), Fault.WRONG_PATH),
    429: Fault.RATE_LIMITED,
}
# What an agent does when its calls to the sandbox go nowhere.
_SIGNS_OF_NO_ROUTE = (Fault.NO_SANDBOX_CALL, Fault.AGENT_ERROR, Fault.TIMEOUT, Fault.OUT_OF_TIME)
_BY_REASON = {
    ReasonCode.AGENT_TIMEOUT: Fault.TIMEOUT,
    ReasonCode.AGENT_BAD_REPLY: Fault.WRONG_JSON,
    ReasonCode.AGENT_REPLY_TOO_LARGE: Fault.TOO_LARGE,
    ReasonCode.HOOK_FAILED: Fault.HOOK_FAILED,
}
_MAX_GAPS = 5


def diagnose(
    last: Recorded,
    ending: Reason | None,
    actions: Sequence[Action],
    *,
    api_base: str,
    out_of_time: bool,
    failure: AgentFailed | None = None,
) -> list[Finding]:
    """What to fix, from the last request, what ended the conversation, and the sandbox's log."""
    reached = any(action.is_for_provider for action in actions)
    found = []
    if out_of_time and (last.failure or failure or not reached):
        found.append(finding(Fault.OUT_OF_TIME, "The conversation was still going on."))
    elif last.failure:
        found.append(explained(last.failure))
    elif last.reply and failure:
        found.append(_unusable(last.reply, failure))
    elif not reached:
        seen = "It replied to the customer, but no Stripe call arrived."
        found.append(finding(Fault.NO_SANDBOX_CALL, seen))
        if ending:
            found.append(finding(Fault.CONVERSATION_STUCK, ending.message))
    if not actions and found[0].code in _SIGNS_OF_NO_ROUTE and _is_private(api_base):
        seen = (
            f"It was told to call {api_base}, which is a private address. That does not work from "
            "another network, nor always from another computer or a container."
        )
        # On this same computer, it is only the cause if the agent is in a container.
        likeliest = not _is_private(last.request.url)
        found.insert(0 if likeliest else len(found), finding(Fault.SANDBOX_ADDRESS, seen))
    gaps = {f"{it.method} {it.path}": it.error for it in actions if it.outcome is Outcome.GAP}
    if gaps:
        listed = [f"{call}: {error}" for call, error in gaps.items()][:_MAX_GAPS]
        found.append(finding(Fault.SANDBOX_GAP, "\n".join(listed)))
    return found


def explained(failure: AgentFailed) -> Finding:
    """From the failure alone, where no response says more."""
    if (error := failure.network) is None:
        return _found(_BY_REASON.get(failure.reason.code, Fault.AGENT_ERROR), failure)
    if error.failure is Failure.TIMEOUT and not error.may_have_arrived:
        return finding(Fault.UNREACHABLE, str(error))
    return finding(Fault(error.failure), str(error))


def _unusable(reply: ReceivedReply, failure: AgentFailed) -> Finding:
    if reply.status >= 300:
        fault = _BY_STATUS.get(reply.status, Fault.AGENT_ERROR)
        if failure.fix:
            return _found(fault, failure)
        place = reply.headers.get("Location") if fault is Fault.REDIRECT else None
        return finding(fault, f"It answered HTTP {reply.status}{f', to {place}' if place else ''}.")
    if failure.reason.code is not ReasonCode.AGENT_BAD_REPLY:
        return explained(failure)
    if reply.body.lstrip("\ufeff \t\r\n").startswith("<"):
        return finding(Fault.HTML_PAGE, "It answered with HTML instead of JSON.")
    if failure.fix:
        return explained(failure)
    return finding(Fault.WRONG_JSON, failure.seen.partition(" It sent ")[0])


def _found(fault: Fault, failure: AgentFailed) -> Finding:
    found = finding(fault, failure.seen)
    return found.model_copy(update={"fix": failure.fix or found.fix})


def _is_private(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    if address := literal_address(host):
        return not AddressPolicy().permits(address)
    return "." not in host or host.endswith((".localhost", ".local", ".internal"))
