"""How bytes get to an agent and back, whatever they mean."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from tillproof.connectors.connector import AgentFailed
from tillproof.core.grading.result import ReasonCode
from tillproof.infra.outbound import Failure, OutboundError

MAX_REPLY_BYTES = 1_000_000
_REASONS = {
    Failure.BLOCKED: ReasonCode.AGENT_UNREACHABLE,
    Failure.UNREACHABLE: ReasonCode.AGENT_UNREACHABLE,
    Failure.TLS: ReasonCode.AGENT_UNREACHABLE,
    Failure.TIMEOUT: ReasonCode.AGENT_TIMEOUT,
    Failure.TOO_LARGE: ReasonCode.AGENT_REPLY_TOO_LARGE,
    Failure.BROKEN: ReasonCode.AGENT_ERROR,
}


@dataclass(frozen=True, kw_only=True)
class HttpRequest:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None
    timeout_seconds: float
    """For everything, up to the last byte of the response."""
    max_bytes: int = MAX_REPLY_BYTES


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HttpStream:
    status: int
    headers: Mapping[str, str]
    """Their names ignore case."""
    chunks: Iterator[bytes]
    """Raises AgentFailed if the body is cut, too long or too slow."""

    def read(self) -> HttpReply:
        return HttpReply(self.status, b"".join(self.chunks), self.headers)


class Transport(Protocol):
    """For one conversation, whose cookies it keeps. It never sends a request twice."""

    def open(self, request: HttpRequest) -> AbstractContextManager[HttpStream]:
        """Raises AgentFailed when no response comes back in time."""

    def close(self) -> None: ...


def failure_from(error: OutboundError) -> AgentFailed:
    slow = error.failure is Failure.TIMEOUT and error.may_have_arrived
    hint = " The agent's timeout_seconds sets the limit." if slow else ""
    return AgentFailed(_REASONS[error.failure], f"{error}{hint}", network=error)
