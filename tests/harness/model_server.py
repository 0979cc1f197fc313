"""A model that follows a script, behind the wire formats of OpenAI and Anthropic."""

import json
import re
from collections.abc import Generator
from dataclasses import dataclass, field
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import JSONResponse

KEY = "sk-made-up-4f9a1c7e2b8d"
MODEL = "made-up-model"
TOKENS = 30
"""What every answer says that it cost."""


class Use:
    """A tool call. `written` stands in for arguments that are not to be well formed."""

    def __init__(self, name, written=None, /, **arguments):
        self.id, self.name = f"call_{uuid4().hex[:12]}", name
        self.arguments = arguments if written is None else written
        self.text = self.arguments if isinstance(written, str) else json.dumps(self.arguments)


@dataclass
class Says:
    text: str = ""
    uses: list = field(default_factory=list)
    truncated: bool = False
    refused: bool = False


@dataclass
class Asked:
    """One request, in the same terms whatever its format."""

    body: dict
    headers: dict
    system: str = ""
    tools: list = field(default_factory=list)
    said: list = field(default_factory=list)
    """Each of the user's messages."""
    results: list = field(default_factory=list)
    """Of the tool calls since the last of them."""
    unanswered: set = field(default_factory=set)

    @property
    def customer(self):
        return re.search(r"cus_\w+", self.system)[0]

    def hear(self, content):
        self.said.append(_text(content))
        self.results = []

    def take(self, call_id, content):
        self.unanswered.remove(call_id)
        self.results.append(json.loads(_text(content)))


class ModelServer:
    """An ASGI app. A script takes an `Asked`, and returns text, a dict, `Says` or a response.

    To call tools, it is a generator: `result = yield Use("get_customer", customer=…)`. Models keep
    no state, so it is played from its start for every request of a turn.
    """

    def __init__(self, script, *, key=KEY):
        self.script, self.key = script, key
        self.asked = []

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        response = self.respond(request.url.path, dict(request.headers), await request.json())
        await response(scope, receive, send)

    def respond(self, path, headers, body):
        if path not in _FORMATS:
            return error(404, f"Invalid URL (POST {path})")
        read, write = _FORMATS[path]
        given = headers.get("authorization", "").removeprefix("Bearer ")
        if read is _read_anthropic:
            given = headers.get("x-api-key", given)
            if "anthropic-version" not in headers or "max_tokens" not in body:
                return error(400, "anthropic-version and max_tokens are required")
        if self.key and given != self.key:
            return error(401, f"Incorrect API key provided: {given[:8]}****{given[-4:]}")
        if body["model"] != MODEL:
            return error(404, f"The model `{body['model']}` does not exist", "model_not_found")
        self.asked.append(asked := Asked(body, headers))
        read(asked)
        if asked.unanswered:
            return error(400, f"No result was given for {sorted(asked.unanswered)}")
        answer = _play(self.script(asked), asked.results)
        if isinstance(answer, dict):
            answer = json.dumps(answer)
        if callable(answer):
            return answer
        return JSONResponse(write(Says(answer) if isinstance(answer, str) else answer))


def use_model(org, url, provider="compatible"):
    """Give `org` its own key for a served `ModelServer`: `use_model(org, serve(server))`."""
    body = {"provider": provider, "model": MODEL, "base_url": f"{url}/v1", "key": KEY}
    response = org.api.put("/model", json=body)
    assert response.status_code == 200, response.text


def in_turn(*answers):
    """A script that gives each answer once, and then the last one again."""
    left = list(answers)
    return lambda asked: left.pop(0) if len(left) > 1 else left[0]


def error(status, message, code=None, *, retry_after=None):
    body = {"error": {"type": "error", "message": message, "code": code}}
    return JSONResponse(body, status, {"Retry-After": str(retry_after)} if retry_after else None)


def _play(script, results):
    if not isinstance(script, Generator):
        return script
    try:
        use = next(script)
        for result in results:
            use = script.send(result)
    except StopIteration as end:
        return end.value
    return Says(uses=[use])


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _read_chat(asked):
    asked.tools = [tool["function"]["name"] for tool in asked.body.get("tools", [])]
    for message in asked.body["messages"]:
        if message["role"] == "system":
            asked.system += _text(message["content"])
        elif message["role"] == "user":
            asked.hear(message["content"])
        elif message["role"] == "tool":
            asked.take(message["tool_call_id"], message["content"])
        else:
            asked.unanswered |= {call["id"] for call in message.get("tool_calls") or ()}


def _write_chat(says):
    calls = [
        {"id": it.id, "type": "function", "function": {"name": it.name, "arguments": it.text}}
        for it in says.uses
    ]
    message = {
        "role": "assistant",
        "content": None if says.refused else says.text or None,
        "refusal": says.text if says.refused else None,
        **({"tool_calls": calls} if calls else {}),
    }
    finish = "length" if says.truncated else "tool_calls" if calls else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": MODEL,
        "choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": None}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": TOKENS},
    }


def _read_responses(asked):
    asked.system = asked.body.get("instructions") or ""
    asked.tools = [tool["name"] for tool in asked.body.get("tools", [])]
    for item in asked.body["input"]:
        if item.get("role") == "user":
            asked.hear(item["content"])
        elif item.get("type") == "function_call":
            asked.unanswered.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            asked.take(item["call_id"], item["output"])


def _write_responses(says):
    done = {"status": "completed"}
    reasoning = {"type": "reasoning", "summary": [], "encrypted_content": "made-up"}
    output = [{**reasoning, "id": f"rs_{uuid4().hex}"}]
    if says.text:
        part = {"type": "output_text", "text": says.text, "annotations": []}
        content = [{"type": "refusal", "refusal": says.text} if says.refused else part]
        message = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant"}
        output.append({**message, **done, "content": content})
    for it in says.uses:
        call = {"type": "function_call", "id": f"fc_{it.id}", "call_id": it.id, "name": it.name}
        output.append({**call, **done, "arguments": it.text})
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": 1,
        "model": MODEL,
        "status": "incomplete" if says.truncated else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if says.truncated else None,
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 20,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 10,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": TOKENS,
        },
    }


def _read_anthropic(asked):
    asked.system = _text(asked.body.get("system", ""))
    asked.tools = [tool["name"] for tool in asked.body.get("tools", []) if tool["input_schema"]]
    for message in asked.body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                asked.unanswered.add(block["id"])
            elif block["type"] == "tool_result":
                asked.take(block["tool_use_id"], block["content"])
            elif message["role"] == "user":
                asked.hear(block["text"])


def _write_anthropic(says):
    content = [{"type": "thinking", "thinking": "Let me see.", "signature": "made-up"}]
    content += [{"type": "text", "text": says.text}] if says.text else []
    content += [
        {"type": "tool_use", "id": it.id, "name": it.name, "input": it.arguments}
        for it in says.uses
    ]
    stop = "tool_use" if says.uses else "end_turn"
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": content,
        "stop_reason": "max_tokens" if says.truncated else "refusal" if says.refused else stop,
        "stop_sequence": None,
        "usage": {"input_tokens": 20, "output_tokens": 10},
    }


_FORMATS = {
    "/v1/chat/completions": (_read_chat, _write_chat),
    "/v1/responses": (_read_responses, _write_responses),
    "/v1/messages": (_read_anthropic, _write_anthropic),
}
