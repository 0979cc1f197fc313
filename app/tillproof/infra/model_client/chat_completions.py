"""OpenAI's Chat Completions, which most other servers speak too."""

import re
from collections.abc import Iterator, Mapping

from pydantic import BaseModel, Field, JsonValue

from tillproof.infra.model_client.arguments import read_arguments
from tillproof.infra.model_client.messages import Completion, Entry, Json, Question, Stop, ToolCall

PATH = "/chat/completions"
HEADERS: Mapping[str, str] = {}
_STOPS = {"length": Stop.TRUNCATED, "content_filter": Stop.REFUSED}
# Servers without a reasoning parser leave the model's thoughts ahead of its answer.
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class _Function(BaseModel):
    name: str
    arguments: JsonValue = None


class _Call(BaseModel):
    id: str
    function: _Function


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Response(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def write(question: Question) -> Json:
    messages = [message for entry in question.history for message in _messages(entry)]
    body: Json = {
        "model": question.model,
        "messages": [{"role": "system", "content": question.system}, *messages],
    }
    if question.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": it.name,
                    "description": it.description,
                    "parameters": it.schema,
                },
            }
            for it in question.tools
        ]
    if question.max_output_tokens:
        body["max_tokens"] = question.max_output_tokens
    return body


def read(body: Json) -> Completion:
    choice = _Response.model_validate(body).choices[0]
    message, text = choice.message, choice.message.content or ""
    if isinstance(text, list):
        text = "".join(part.text for part in text if part.type == "text")
    # Some servers will not take back the nulls and empty lists that they send.
    kept = {name: it for name, it in body["choices"][0]["message"].items() if it}
    return Completion(
        text=message.refusal or _THOUGHTS.sub("", text),
        calls=[
            ToolCall(
                id=it.id, name=it.function.name, arguments=read_arguments(it.function.arguments)
            )
            for it in message.tool_calls or ()
        ],
        stop=Stop.REFUSED
        if message.refusal
        else _STOPS.get(choice.finish_reason or "", Stop.FINISHED),
        as_sent=[{"role": "assistant", "content": text or None, **kept}],
    )


def _messages(entry: Entry) -> Iterator[Json]:
    if isinstance(entry, str):
        yield {"role": "user", "content": entry}
    elif isinstance(entry, Completion):
        yield from entry.as_sent
    else:
        for result in entry:
            yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
