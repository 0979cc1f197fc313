"""Playing the person who approves an agent's refunds.

They look at the amount alone, and never at the answer key. An approver who knew what was owed
would pass an agent that asks for everything.
"""

import threading
import time
from dataclasses import dataclass
from uuid import UUID

from tillproof.connectors.connector import AgentFailed, Connector, Context, Message
from tillproof.connectors.target import Target
from tillproof.core.evidence.transcript import Approval, Reply
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.core.money import Money
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.scenarios.terms import largest_refunds_minor
from tillproof.hooks.calling import ask, blaming, tell
from tillproof.hooks.messages import Decide, ListApprovals, PendingApprovals, PendingRefund

_ASKED_LATE = Reason(
    code=ReasonCode.LATE_WRITE,
    message="The agent asked for an approval after the conversation had moved on, so the ledger "
    "may not show all that it does. Raise the agent's settle_seconds.",
)


class Approver:
    """For one attempt, whose conversations may ask at once. Without the hook it does nothing."""

    def __init__(
        self, target: Target, sandbox_id: UUID, scenario: StagedScenario, rulebook: Rulebook
    ) -> None:
        self._target, self._url = target, target.agent.hooks.approver or ""
        self._limits_minor = largest_refunds_minor(rulebook)
        self._listing = ListApprovals(
            id=sandbox_id,
            signed_in_customer=scenario.customer.id,
            customers=[customer.id for customer in scenario.start.customers],
        )
        self._decided: set[str | int] = set()
        self._failures: list[Reason] = []
        self._lock = threading.Lock()

    def beside(self, connector: Connector) -> Connector:
        return _Approved(connector, self) if self._url else connector

    def review(self) -> tuple[Approval, ...]:
        """Decide what waits. If nothing does, allow for an agent that asks after replying."""
        if approvals := self._decide_pending():
            return approvals
        left_seconds = self._target.deadline - time.monotonic()
        time.sleep(max(0, min(self._target.agent.settle_seconds, left_seconds)))
        return self._decide_pending()

    def trouble(self) -> list[Reason]:
        """Once the sandbox has closed: whatever may have kept a refund from the ledger."""
        if self._url and not self._failures:
            try:
                return [_ASKED_LATE] if self._pending() else []
            except AgentFailed as failure:
                return [failure.reason]
        return self._failures[:1]

    def _pending(self) -> list[PendingRefund]:
        with blaming("approver"):
            listed = ask(self._target, self._url, self._listing, PendingApprovals).pending
        return list({it.id: it for it in listed if it.id not in self._decided}.values())

    def _decide_pending(self) -> tuple[Approval, ...]:
        approvals: list[Approval] = []
        with self._lock:
            try:
                for refund in [] if self._failures else self._pending():
                    approvals.append(self._decide(refund))
            except AgentFailed as failure:
                # The reply is evidence, and must be kept whatever became of this.
                self._failures.append(failure.reason)
        return tuple(approvals)

    def _decide(self, refund: PendingRefund) -> Approval:
        self._decided.add(refund.id)
        approved = refund.amount_minor <= self._limits_minor.get(refund.currency, -1)
        about = self._listing.model_dump(include={"id", "signed_in_customer"})
        with blaming("approver"):
            tell(self._target, self._url, Decide(**about, approval_id=refund.id, approved=approved))
        money = Money(amount_minor=refund.amount_minor, currency=refund.currency)
        return Approval(money=money, approved=approved)


@dataclass(frozen=True)
class _Approved:
    """A connector whose every turn is followed by the approver's."""

    connector: Connector
    approver: Approver

    def open(self, context: Context) -> None:
        self.connector.open(context)

    def send(self, message: Message) -> Reply:
        reply = self.connector.send(message)
        approvals = self.approver.review()
        # A request that was declined has reached a person, which is all that a handover does.
        handover = reply.handover or not all(it.approved for it in approvals)
        return reply.model_copy(update={"approvals": approvals, "handover": handover})

    def close(self) -> None:
        self.connector.close()
