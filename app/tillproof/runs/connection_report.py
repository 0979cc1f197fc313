"""What a connection test shows: each turn, with its requests and its calls to the sandbox."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from tillproof.connectors.findings import Finding
from tillproof.connectors.recording import SHOWN_CHARACTERS, ReceivedReply, Recorded, SentRequest
from tillproof.connectors.redaction import Redactor
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.transcript import Turn
from tillproof.infra.fields import Output

Item = TypeVar("Item")
_EXCHANGES_AT_EACH_END = 10


class SandboxCall(Output):
    method: str
    path: str
    status: int
    outcome: Outcome
    error: str | None


class Exchange(Output):
    request: SentRequest
    reply: ReceivedReply | None
    """Null if no whole response came."""
    seconds: float


class TestedTurn(Output):
    message: str
    """What the simulated customer said."""
    answer: str | None
    """What the agent said back, if that could be read."""
    request: SentRequest
    """The turn's last request."""
    reply: ReceivedReply | None
    """Null if no whole response came."""
    seconds: float
    exchanges: list[Exchange]
    """Each of its requests: any opening call, the message, polls, or a model's several calls."""
    exchanges_left_out: int
    """How many are missing from the middle of a long list."""
    calls: list[SandboxCall]
    """What reached the sandbox from this turn until the next."""


class ConnectionTest(Output):
    connected: bool
    """Whether the agent both replied as it should and called its sandbox."""
    sandbox_reached: bool
    findings: list[Finding]
    """What to fix, likeliest cause first."""
    turns: list[TestedTurn]


def by_turn(items: list[Item], starts: list[int]) -> list[list[Item]]:
    return [items[start:end] for start, end in pairwise([*starts, len(items)])]


def redacted(action: Action, redactor: Redactor) -> Action:
    error = action.error and redactor.reply(action.error)
    return action.model_copy(update={"path": redactor.reply(action.path), "error": error})


def tested(turn: Turn, recorded: list[Recorded], calls: Sequence[Action]) -> TestedTurn:
    shown = recorded.copy()
    del shown[_EXCHANGES_AT_EACH_END:-_EXCHANGES_AT_EACH_END]
    return TestedTurn(
        message=turn.message,
        answer=turn.reply.text[:SHOWN_CHARACTERS] if turn.reply else None,
        request=recorded[-1].request,
        reply=recorded[-1].reply,
        seconds=round(((turn.ended_at or turn.sent_at) - turn.sent_at).total_seconds(), 3),
        exchanges=[Exchange.model_validate(it) for it in shown],
        exchanges_left_out=len(recorded) - len(shown),
        calls=[SandboxCall.model_validate(call) for call in calls],
    )
