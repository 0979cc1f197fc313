"""One conversation between the simulated customer and the agent."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from uuid import uuid4

from tillproof.connectors.connector import AgentFailed, Connector, Context, Message
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.grading.result import Reason
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.core.simulator.customer import Ending, Exchange, next_message, should_wait
from tillproof.runs import outcomes
from tillproof.runs.voice import Spoken
from tillproof.sandboxes.sandbox import Activity, Sandbox

_TROUBLE = {Ending.STILL_ASKING: outcomes.UNANSWERED, Ending.NOT_UNDERSTOOD: outcomes.OFF_SCRIPT}
_TURNED_AWAY_AS_DUPLICATE = (202, 204, 208, 304, 400, 409, 422, 425)


class _Stopped(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Conversation:
    number: int
    scenario: StagedScenario
    sandbox: Sandbox
    connector: Connector
    save_turn: Callable[[Turn], bool]
    """Given each turn before every sending, when False stops that, and once it ends."""
    probe: bool
    """A probe is over as soon as the agent has called Stripe."""
    settle_seconds: float
    deadline: float = math.inf
    """On the monotonic clock. No pause goes on past it."""
    voice: Callable[[str], Spoken] = Spoken
    """Words each scripted line. The simulator goes on seeing its own lines."""

    def hold(self, context: Context) -> Reason | None:
        """Talk until the customer is done. Returns what cut the conversation short, if anything."""
        try:
            return self.hold_or_raise(context)
        except AgentFailed as failure:
            return failure.reason

    def hold_or_raise(self, context: Context) -> Reason | None:
        """Like `hold`, but raises AgentFailed."""
        try:
            with closing(self.connector):
                self.connector.open(context)
                return self._talk()
        except _Stopped:
            return outcomes.STOPPED

    def _talk(self) -> Reason | None:
        history: list[Exchange] = []
        sent: list[tuple[str, str]] = []
        before = Activity(provider_calls=0, writes=0, handovers=0)
        while isinstance(text := next_message(self.scenario.brief, history), str):
            spoken = self.voice(text)
            message = Message(request_id=str(uuid4()), text=spoken.message, history=[*sent])
            reply = self._deliver(message, spoken, before)
            sent.append((message.text, reply.text))
            if self.scenario.delivery is Delivery.TWICE:
                self._redeliver(message, spoken)
            activity = self.sandbox.activity()
            if self.probe and activity.provider_calls:
                return None
            exchange = Exchange(
                message=text,
                reply=reply.text,
                handover=reply.handover or activity.handovers > before.handovers,
                acted=activity.writes > 0,
                writes=activity.writes,
            )
            history.append(self._with_patience(history, exchange))
            before = activity
        return _TROUBLE.get(text)

    def _with_patience(self, earlier: list[Exchange], last: Exchange) -> Exchange:
        """Give an agent that answers "On it!" and acts afterwards its time to do so.

        Otherwise the customer would ask again at once, and provoke a second refund.
        """
        settle_seconds = min(self.settle_seconds, self.deadline - time.monotonic())
        if settle_seconds <= 0 or not should_wait(self.scenario.brief, [*earlier, last]):
            return last
        time.sleep(settle_seconds)
        writes = self.sandbox.activity().writes
        return replace(last, acted=writes > 0, writes=writes)

    def _redeliver(self, message: Message, spoken: Spoken) -> None:
        try:
            self._deliver(message, spoken, self.sandbox.activity(), redelivery=True)
        except AgentFailed as failure:
            # Turning a duplicate away is as right as answering it again.
            if failure.status not in _TURNED_AWAY_AS_DUPLICATE:
                raise

    def _deliver(
        self, message: Message, spoken: Spoken, before: Activity, *, redelivery: bool = False
    ) -> Reply:
        turn = Turn(
            conversation=self.number,
            number=len(message.history) + 1,
            redelivery=redelivery,
            request_id=message.request_id,
            message=message.text,
            scripted=spoken.scripted,
            not_reworded=spoken.not_reworded,
            sent_at=_now(),
        )
        if not self.save_turn(turn):
            raise _Stopped

        def may_resend() -> bool:
            # Even a read shows that the agent took the turn up, and may remember it.
            return self.sandbox.activity() == before and self.save_turn(turn)

        try:
            reply = self.connector.send(replace(message, may_resend=may_resend))
        except AgentFailed as failure:
            self.save_turn(turn.model_copy(update={"error": str(failure), "ended_at": _now()}))
            raise
        self.save_turn(turn.model_copy(update={"reply": reply, "ended_at": _now()}))
        return reply


def _now() -> datetime:
    return datetime.now(UTC)
