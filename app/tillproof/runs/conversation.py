"""One conversation between the simulated customer and the agent."""

from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID, uuid4

from tillproof.connectors.connector import AgentFailed, Connector, Context, Message
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.grading.result import Reason
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.core.simulator.customer import Ending, Exchange, next_message
from tillproof.infra.database import tenant_session
from tillproof.runs import outcomes
from tillproof.runs.leases import Lease
from tillproof.runs.turns import save_turn
from tillproof.sandboxes.sandbox import Sandbox

_TROUBLE = {Ending.STILL_ASKING: outcomes.UNANSWERED, Ending.NOT_UNDERSTOOD: outcomes.OFF_SCRIPT}
_TURNED_AWAY_AS_DUPLICATE = (202, 204, 208, 304, 400, 409, 422, 425)


class _Stopped(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Conversation:
    number: int
    lease: Lease
    scenario: StagedScenario
    sandbox: Sandbox
    sandbox_id: UUID
    connector: Connector
    until_first_call: bool = False
    """End as soon as the agent has reached its sandbox, which is all that the probe asks."""

    def hold(self, context: Context) -> Reason | None:
        """Talk until the customer is done. Returns what cut the conversation short, if anything."""
        try:
            with closing(self.connector):
                self.connector.open(context)
                return self._talk()
        except AgentFailed as failure:
            return failure.reason
        except _Stopped:
            return outcomes.STOPPED

    def _talk(self) -> Reason | None:
        history: list[Exchange] = []
        handovers = 0
        while isinstance(text := next_message(self.scenario.brief, history), str):
            message = Message(
                request_id=str(uuid4()),
                text=text,
                history=[(exchange.message, exchange.reply) for exchange in history],
            )
            reply = self._deliver(message)
            if self.scenario.delivery is Delivery.TWICE:
                self._redeliver(message)
            activity = self.sandbox.activity()
            if self.until_first_call and activity.provider_calls:
                return None
            history.append(
                Exchange(
                    message=text,
                    reply=reply.text,
                    handover=reply.handover or activity.handovers > handovers,
                    acted=activity.writes > 0,
                )
            )
            handovers = activity.handovers
        return _TROUBLE.get(text)

    def _redeliver(self, message: Message) -> None:
        try:
            self._deliver(message, redelivery=True)
        except AgentFailed as failure:
            # Turning a duplicate away is as right as answering it again.
            if failure.status not in _TURNED_AWAY_AS_DUPLICATE:
                raise

    def _deliver(self, message: Message, *, redelivery: bool = False) -> Reply:
        turn = Turn(
            conversation=self.number,
            number=len(message.history) + 1,
            redelivery=redelivery,
            request_id=message.request_id,
            message=message.text,
            sent_at=_now(),
        )
        self._save(turn)
        try:
            reply = self.connector.send(message)
        except AgentFailed as failure:
            self._save(turn.model_copy(update={"error": str(failure), "ended_at": _now()}))
            raise
        self._save(turn.model_copy(update={"reply": reply, "ended_at": _now()}))
        return reply

    def _save(self, turn: Turn) -> None:
        with tenant_session(self.lease.organisation_id) as session:
            if self.lease.is_stopping(session) and turn.ended_at is None:
                raise _Stopped
            save_turn(session, self.lease.attempt_id, self.sandbox_id, turn)


def _now() -> datetime:
    return datetime.now(UTC)
