"""The one model client, for OpenAI, Anthropic and servers that are compatible with OpenAI.

pydantic-ai writes each request and reads its answer. The caller's `Post` carries it and adds the
key, so the library opens no connection, holds no key and has no failure to retry. So the
outbound guard, the relay and the deadline apply to every byte, and nothing comes from the
operator's environment. A new provider is a function in `sdks/`.
"""

from tillproof.infra.model_client.asking import Post, ask, load
from tillproof.infra.model_client.errors import ModelError, Problem
from tillproof.infra.model_client.messages import (
    Completion,
    Entry,
    Question,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from tillproof.infra.model_client.providers import BASE_URLS, Provider, key_headers

__all__ = [
    "BASE_URLS",
    "Completion",
    "Entry",
    "ModelError",
    "Post",
    "Problem",
    "Provider",
    "Question",
    "ToolCall",
    "ToolResult",
    "ToolSpec",
    "ask",
    "key_headers",
    "load",
]
