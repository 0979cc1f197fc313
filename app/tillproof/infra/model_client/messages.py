"""A conversation with a model, in no provider's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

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
    call: ToolCall
    text: str
    is_error: bool = False


@dataclass(frozen=True, kw_only=True)
class Completion:
    text: str
    calls: Sequence[ToolCall]
    whole: "ModelResponse"
    """Goes back in the history, since providers sign their models' reasoning and want it again."""
    tokens: int = 0
    """In and out. 0 if the provider did not say."""


Entry = str | Completion | Sequence[ToolResult]
"""What the user said, what the model answered, or the results of all of that answer's calls."""


@dataclass(frozen=True, kw_only=True)
class Question:
    model: str
    system: str
    history: Sequence[Entry]
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int | None = None
    answer_schema: Json | None = None
    """Holds the answer to a JSON Schema where the provider can. Check the answer all the same."""
