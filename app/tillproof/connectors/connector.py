"""What an attempt needs in order to talk to an agent, whatever its protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pydantic import JsonValue

from tillproof.agents.schemas import Policy
from tillproof.core.evidence.transcript import Reply
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.core.starting_data import StartCustomer
from tillproof.infra.outbound import OutboundError
from tillproof.sandboxes.sandbox import Access


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that an agent may be told about a conversation. The scenario is not part of it."""

    conversation_id: str
    customer: StartCustomer
    policy: Policy
    sandbox: Access
    variables: Mapping[str, JsonValue] = field(default_factory=dict)
    """From the set-up hook."""


@dataclass(frozen=True, kw_only=True)
class Message:
    request_id: str
    text: str
    history: Sequence[tuple[str, str]]
    """Each earlier message with its reply."""
    may_resend: Callable[[], bool] = field(default=lambda: False, compare=False)
    """Asked after a refusal: whether the sandbox shows that nothing has come of this message."""


class AgentFailed(Exception):
    """A turn brought no usable reply. `status` is the agent's HTTP status, if it gave one.

    `fix`, where the connector knows better than the status does, is how the message ends.
    """

    def __init__(
        self,
        code: ReasonCode,
        message: str,
        *,
        status: int | None = None,
        network: OutboundError | None = None,
        fix: str | None = None,
    ) -> None:
        self.seen, self.fix = message, fix
        message = f"{message} {fix}" if fix else message
        super().__init__(message)
        self.reason = Reason(code=code, message=message)
        self.status = status
        self.network = network


class Connector(Protocol):
    """One conversation with one agent."""

    def open(self, context: Context) -> None: ...

    def send(self, message: Message) -> Reply:
        """Deliver a message, and never again if it may have arrived. Raises AgentFailed."""

    def close(self) -> None: ...
