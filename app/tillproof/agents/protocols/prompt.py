"""A bare model with a system prompt. Tillproof gives it the tools and runs them."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from tillproof.infra.fields import Input, Label
from tillproof.infra.model_client import Provider

MAX_PROMPT_CHARACTERS = 50_000


def _plain_lines(text: str) -> str:
    if any(unicodedata.category(it) in ("Cc", "Cs") and it not in "\t\r\n" for it in text):
        raise ValueError("Must be plain text, without control characters")
    return text


SystemPrompt = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROMPT_CHARACTERS),
    AfterValidator(_plain_lines),
]


class PromptOptions(Input):
    """The agent's `url` is the provider's base URL, and its `headers` hold the key."""

    provider: Provider
    """`compatible` is any server that speaks OpenAI's Chat Completions."""
    model: Label
    system_prompt: SystemPrompt
    include_rulebook: bool = False
    """Whether the rulebook's prose follows the prompt."""
    max_steps: Annotated[int, Field(strict=True, ge=2, le=50)] = 15
    """How often the model may be called in one turn."""
    max_output_tokens: Annotated[int, Field(strict=True, ge=16, le=1_000_000)] | None = None
    """For one answer. Otherwise the provider's own limit, or 8,192 at Anthropic."""
