"""Making a call, and making it again only where that can do no harm."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from tillproof.connectors.answers import refusal
from tillproof.connectors.connector import AgentFailed, Message
from tillproof.connectors.line import Call, Line
from tillproof.connectors.transport import HttpReply, HttpStream
from tillproof.core.grading.result import ReasonCode
from tillproof.infra.headers import retry_after_seconds
from tillproof.infra.outbound import Failure

MAX_RESENDS = 5
_TOO_MANY = 429
_PASSING_STATUSES = (_TOO_MANY, 502, 503, 504)
_PASSING_FAILURES = (Failure.UNREACHABLE, Failure.BROKEN)
_PAUSE_SECONDS = 0.5


@contextmanager
def deliver(line: Line, call: Call, message: Message) -> Iterator[HttpStream]:
    """Send a turn, and give its 2xx response. Raises AgentFailed.

    Only a 429 with Retry-After is a plain refusal. A gateway also answers 503 when the agent
    behind it is still at work, and an agent may pass on its model's 429 after it has acted.
    """
    agent, resends = line.target.agent, 0
    while True:
        with line.open(call) as response:
            if response.status // 100 == 2:
                yield response
                return
            refused = response.read()
        wait_seconds = retry_after_seconds(refused.headers)
        if refused.status != _TOO_MANY or wait_seconds is None:
            raise refusal(refused, line)
        # Long enough, too, for an agent that acts after it answers to show in its sandbox.
        wait_seconds = max(wait_seconds, agent.settle_seconds)
        if agent.hooks.approver:
            kept = "it may already have asked for an approval"
        elif resends == MAX_RESENDS:
            kept = f"it has been refused {resends + 1} times"
        elif not _waited(line, wait_seconds, call.until):
            kept = f"waiting {wait_seconds:,.0f} s would pass the agent's timeout_seconds"
        elif not message.may_resend():
            kept = "the agent has called its sandbox meanwhile, or the run was stopped"
        else:
            resends += 1
            continue
        raise refusal(refused, line, note=f"The turn was not sent again, since {kept}.")


def ask(line: Line, call: Call) -> HttpReply:
    """Make a call that carries no turn, such as a poll, and ride out a passing failure."""
    for _ in range(MAX_RESENDS):
        try:
            response = line.fetch(call)
        except AgentFailed as failure:
            passing = failure.network and failure.network.failure in _PASSING_FAILURES
            if not (passing and _waited(line, _PAUSE_SECONDS, call.until)):
                raise
            continue
        wait_seconds = retry_after_seconds(response.headers) or _PAUSE_SECONDS
        if not (response.status in _PASSING_STATUSES and _waited(line, wait_seconds, call.until)):
            return response
    return line.fetch(call)


def pause_before_polling(seconds: float, until: float, *, seen: str, fix: str) -> None:
    """Raises AgentFailed once the turn has no time left for another look."""
    # A long pause is cut short, so that there is one last look.
    left_seconds = until - time.monotonic() - _PAUSE_SECONDS
    if left_seconds <= 0:
        message = f"The reply was not ready within the agent's timeout_seconds. {seen}"
        raise AgentFailed(ReasonCode.AGENT_TIMEOUT, message, fix=fix)
    time.sleep(min(seconds, left_seconds))


def _waited(line: Line, seconds: float, until: float) -> bool:
    if time.monotonic() + seconds >= until:
        return False
    line.target.halt.sleep(seconds)
    return True
