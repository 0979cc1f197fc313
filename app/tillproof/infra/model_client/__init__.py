"""The one model client, for OpenAI, Anthropic and servers that are compatible with OpenAI.

It only writes requests and reads answers. The caller's `Post` carries them and adds the key, so
nothing here can open a connection, read the environment or send a request again.
"""

import json
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Protocol
from urllib.parse import urlsplit

from tillproof.infra.model_client import anthropic_messages, chat_completions, openai_responses
from tillproof.infra.model_client.errors import ModelError, Problem, error_from
from tillproof.infra.model_client.messages import (
    Completion,
    Entry,
    Question,
    Stop,
    ToolCall,
    ToolResult,
    ToolSpec,
    Wire,
)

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
]


class Provider(StrEnum):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"
    COMPATIBLE = "compatible"


class Answered(Protocol):
    @property
    def status(self) -> int: ...

    @property
    def body(self) -> bytes: ...


Post = Callable[[str, Mapping[str, str], bytes], Answered]
"""Takes a URL, headers and a body. Whatever it raises is passed on."""

BASE_URLS = {
    Provider.OPENAI: "https://api.openai.com/v1",
    Provider.ANTHROPIC: "https://api.anthropic.com",
}
_WIRES: Mapping[Provider, Wire] = {
    Provider.OPENAI: openai_responses,
    Provider.ANTHROPIC: anthropic_messages,
    Provider.COMPATIBLE: chat_completions,
}
_STOPS = {Stop.TRUNCATED: Problem.TRUNCATED, Stop.REFUSED: Problem.REFUSED}


def key_headers(provider: Provider, key: str) -> dict[str, str]:
    if provider is Provider.ANTHROPIC:
        return {"x-api-key": key}
    return {"Authorization": f"Bearer {key}"}


def ask(question: Question, *, provider: Provider, base_url: str, post: Post) -> Completion:
    """Send one request. The answer is whole, and has text or tool calls. Raises ModelError."""
    wire = _WIRES[provider]
    headers = {"Content-Type": "application/json", "Accept": "application/json", **wire.HEADERS}
    answered = post(_url(base_url, wire.PATH), headers, json.dumps(wire.write(question)).encode())
    completion = _read(wire, answered)
    if problem := _STOPS.get(completion.stop):
        raise ModelError(problem, status=answered.status, detail=completion.text)
    if not (completion.calls or completion.text.strip()):
        raise ModelError(Problem.EMPTY, status=answered.status)
    return completion


def _url(base_url: str, path: str) -> str:
    """The base may be given with the start of the path, or all of it, already on its end."""
    parts = urlsplit(base_url)
    base = parts.path.rstrip("/").removesuffix(path)
    if path.startswith("/v1/"):
        base = base.removesuffix("/v1")
    return parts._replace(path=base + path, fragment="").geturl()


def _read(wire: Wire, answered: Answered) -> Completion:
    status, body = answered.status, answered.body
    if not 200 <= status < 300:
        raise error_from(status, body)
    try:
        document = json.loads(body)
        # Gateways report a failure behind them with a 200.
        if isinstance(document, dict) and document.get("error"):
            raise error_from(status, body)
        return wire.read(document)
    except (ValueError, RecursionError):
        detail = body.decode(errors="replace")
        raise ModelError(Problem.UNREADABLE, status=status, detail=detail) from None
