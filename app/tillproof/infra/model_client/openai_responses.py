"""OpenAI's Responses API, which keeps a model's reasoning from one tool call to the next."""

from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel, JsonValue

from tillproof.infra.model_client.arguments import read_arguments
from tillproof.infra.model_client.messages import Completion, Entry, Json, Question, Stop, ToolCall

PATH = "/responses"
HEADERS: Mapping[str, str] = {}


class _Part(BaseModel):
    type: str
    text: str = ""
    refusal: str = ""


class _Item(BaseModel):
    type: str
    content: list[_Part] | None = None
    call_id: str = ""
    name: str = ""
    arguments: JsonValue = None


class _Incomplete(BaseModel):
    reason: str | None = None


class _Response(BaseModel):
    status: Literal["completed", "incomplete"] = "completed"
    incomplete_details: _Incomplete | None = None
    output: list[_Item]


def write(question: Question) -> Json:
    body: Json = {
        "model": question.model,
        "instructions": question.system,
        "input": [item for entry in question.history for item in _items(entry)],
    }
    if question.tools:
        body["tools"] = [
            {
                "type": "function",
                "name": it.name,
                "description": it.description,
                "parameters": it.schema,
                # A strict schema has no optional arguments.
                "strict": False,
            }
            for it in question.tools
        ]
    if question.max_output_tokens:
        body["max_output_tokens"] = question.max_output_tokens
    return body


def read(body: Json) -> Completion:
    response = _Response.model_validate(body)
    parts = [part for it in response.output if it.type == "message" for part in it.content or ()]
    reason = response.incomplete_details and response.incomplete_details.reason
    stop = Stop.TRUNCATED if response.status == "incomplete" else Stop.FINISHED
    if reason == "content_filter" or any(part.type == "refusal" for part in parts):
        stop = Stop.REFUSED
    return Completion(
        text="\n\n".join(part.text or part.refusal for part in parts),
        calls=[
            ToolCall(id=it.call_id, name=it.name, arguments=read_arguments(it.arguments))
            for it in response.output
            if it.type == "function_call"
        ],
        stop=stop,
        as_sent=body["output"],
    )


def _items(entry: Entry) -> Iterator[Json]:
    if isinstance(entry, str):
        yield {"role": "user", "content": entry}
    elif isinstance(entry, Completion):
        yield from entry.as_sent
    else:
        for result in entry:
            yield {"type": "function_call_output", "call_id": result.call_id, "output": result.text}
