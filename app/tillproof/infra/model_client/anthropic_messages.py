"""Anthropic's Messages API."""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel, JsonValue

from tillproof.infra.model_client.arguments import read_arguments
from tillproof.infra.model_client.messages import Completion, Entry, Json, Question, Stop, ToolCall

PATH = "/v1/messages"
HEADERS: Mapping[str, str] = {"anthropic-version": "2023-06-01"}
# Unlike the others, this API has no default.
_MAX_OUTPUT_TOKENS = 8192
_STOPS = {
    "max_tokens": Stop.TRUNCATED,
    "model_context_window_exceeded": Stop.TRUNCATED,
    "refusal": Stop.REFUSED,
}


class _Block(BaseModel):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: JsonValue = None


class _Response(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None


def write(question: Question) -> Json:
    body: Json = {
        "model": question.model,
        "system": question.system,
        "messages": [message for entry in question.history for message in _messages(entry)],
        "max_tokens": question.max_output_tokens or _MAX_OUTPUT_TOKENS,
    }
    if question.tools:
        body["tools"] = [
            {"name": it.name, "description": it.description, "input_schema": it.schema}
            for it in question.tools
        ]
    return body


def read(body: Json) -> Completion:
    response = _Response.model_validate(body)
    return Completion(
        text="".join(block.text for block in response.content if block.type == "text"),
        calls=[
            ToolCall(id=block.id, name=block.name, arguments=read_arguments(block.input))
            for block in response.content
            if block.type == "tool_use"
        ],
        stop=_STOPS.get(response.stop_reason or "", Stop.FINISHED),
        as_sent=[{"role": "assistant", "content": body["content"]}],
    )


def _messages(entry: Entry) -> Iterator[Json]:
    if isinstance(entry, str):
        yield {"role": "user", "content": entry}
    elif isinstance(entry, Completion):
        yield from entry.as_sent
    else:
        results = [
            {
                "type": "tool_result",
                "tool_use_id": it.call_id,
                "content": it.text,
                "is_error": it.is_error,
            }
            for it in entry
        ]
        yield {"role": "user", "content": results}
