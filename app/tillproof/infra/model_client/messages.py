"""A conversation with a model, in no provider's words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ToolSpec:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    id: str
    name: str
    arguments: Json | None
    """None if what the model wrote is not a JSON object."""


@dataclass(frozen=True, kw_only=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False


class Stop(Enum):
    FINISHED = auto()
    TRUNCATED = auto()
    REFUSED = auto()


@dataclass(frozen=True, kw_only=True)
class Completion:
    text: str
    calls: Sequence[ToolCall]
    stop: Stop
    as_sent: Sequence[Json]
    """Goes back unchanged, since providers sign their models' reasoning and want it again."""


Entry = str | Completion | Sequence[ToolResult]
"""What the user said, what the model answered, or the results of all of that answer's calls."""


@dataclass(frozen=True, kw_only=True)
class Question:
    model: str
    system: str
    history: Sequence[Entry]
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int | None = None


class Wire(Protocol):
    """A provider's format. Each is a module."""

    PATH: str
    HEADERS: Mapping[str, str]

    def write(self, question: Question) -> Json: ...

    def read(self, body: Json) -> Completion:
        """Raises pydantic's ValidationError."""
