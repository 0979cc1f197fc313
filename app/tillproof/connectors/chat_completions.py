"""An agent that serves OpenAI's chat completions. It runs its own tools."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from pydantic import JsonValue

from tillproof.agents.protocols.chat_completions import ChatOptions
from tillproof.agents.protocols.placeholders import fill, fill_headers, fill_text, fill_url
from tillproof.connectors import answers, sending, sse, values
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.line import Call, Line
from tillproof.connectors.transport import HttpStream
from tillproof.core.evidence.transcript import Reply
from tillproof.core.grading.result import ReasonCode

# In headers, since a strict server refuses a field that it does not know.
_TOLD = {
    "X-Tillproof-Conversation-Id": "{{conversation_id}}",
    "X-Tillproof-Customer-Id": "{{customer.id}}",
    "X-Tillproof-Customer-Email": "{{customer.email}}",
    "X-Tillproof-Sandbox-Api-Base": "{{sandbox.api_base}}",
    "X-Tillproof-Sandbox-Api-Key": "{{sandbox.api_key}}",
    "X-Tillproof-Sandbox-Mcp-Url": "{{sandbox.mcp_url}}",
}
_CUT_SHORT = ("length", "content_filter", "error")


@dataclass
class _Completion:
    pieces: list[str] = field(default_factory=list)
    tools: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))
    """The names of those that were called, by the call's place."""
    finish_reason: str | None = None

    def add(self, choice: JsonValue, part: str) -> None:
        for path in ("content", "content.*.text", "refusal"):
            self.pieces += answers.texts_in(choice, f"{part}.{path}")
        for place, call in enumerate(answers.found_in([choice], f"{part}.tool_calls")):
            index = str(next(iter(answers.found_in([call], "index")), place))
            name = "".join(answers.texts_in(call, "function.name"))
            # A name may come in pieces, or again with each piece of its arguments.
            if name != self.tools[index]:
                self.tools[index] += name
        self.finish_reason = (
            "".join(answers.texts_in(choice, "finish_reason")) or self.finish_reason
        )


class ChatConnector:
    def __init__(self, line: Line) -> None:
        self._line, self._redactor = line, line.redactor
        self._options = ChatOptions.model_validate(line.target.agent.options)
        self._known: dict[str, JsonValue] = {}

    def open(self, context: Context) -> None:
        self._known = values.of_conversation(context)

    def send(self, message: Message) -> Reply:
        with values.filling():
            call = self._call(message)
        with sending.deliver(self._line, call, message) as response:
            completion = (
                self._streamed(response) if sse.is_stream(response) else self._whole(response)
            )
        return self._reply(completion, response.status)

    def close(self) -> None:
        self._line.close()

    def _call(self, message: Message) -> Call:
        options, known = self._options, self._known | values.of_turn(message)
        messages = values.chat(message)
        if options.system:
            messages.insert(0, {"role": "system", "content": fill_text(options.system, known)})
        body = {name: fill(it, known) for name, it in options.body.items()}
        body |= {"model": options.model, "messages": messages, "stream": options.stream}
        return Call(
            until=self._line.target.turn_deadline(),
            url=fill_url(self._line.target.agent.url, known),
            headers=values.JSON_HEADERS | fill_headers(_TOLD | options.headers, known),
            body=json.dumps(body).encode(),
            id=message.request_id,
            max_bytes=sse.max_bytes(streamed=options.stream),
        )

    def _whole(self, response: HttpStream) -> _Completion:
        document, completion = answers.json_of(response.read(), self._redactor), _Completion()
        choices = answers.found_in([document], "choices.0")
        if answers.is_error(document, has_reply=bool(choices)):
            raise answers.error_in(document, self._redactor)
        if not answers.found_in(choices, "message"):
            sent = answers.quoted(document, self._redactor)
            raise AgentFailed(
                ReasonCode.AGENT_BAD_REPLY,
                f"The agent's answer is not a chat completion. It sent {sent}.",
                status=response.status,
                fix="The URL usually ends in /chat/completions. If the agent has a format of its "
                "own, connect it as a JSON endpoint.",
            )
        completion.add(choices[0], "message")
        return completion

    def _streamed(self, response: HttpStream) -> _Completion:
        completion = _Completion()
        for event in sse.events(response.chunks):
            if event.data.strip() == "[DONE]":
                return completion
            try:
                chunk = answers.parsed(event.data)
            except ValueError:
                if event.name not in ("", "message", "error") or not event.data.strip():
                    continue
                raise answers.error_in(event.data, self._redactor) from None
            if event.name == "error" or answers.is_error(chunk, has_reply=False):
                raise answers.error_in(chunk, self._redactor)
            for choice in answers.found_in([chunk], "choices"):
                if not any(answers.found_in([choice], "index")):
                    completion.add(choice, "delta")
        if completion.finish_reason is None:
            seen = "The agent's stream stopped with no finish_reason or [DONE], so it is cut short."
            raise AgentFailed(ReasonCode.AGENT_ERROR, seen, fix=answers.SEE_LOGS)
        return completion

    def _reply(self, completion: _Completion, status: int) -> Reply:
        called, text = set(completion.tools.values()), "".join(completion.pieces)
        handover = self._options.handover_tool in called
        if completion.finish_reason in _CUT_SHORT:
            seen = (
                f"The agent's reply was cut short: its finish_reason is {completion.finish_reason}."
            )
            raise AgentFailed(ReasonCode.AGENT_ERROR, seen, fix="Raise its limit, or see its logs.")
        others = sorted(called - {self._options.handover_tool or ""})
        # An agent may report the tools that it has run. One that stops for them is not finished.
        if others and (completion.finish_reason != "stop" or not text):
            names = answers.quoted(", ".join(others), self._redactor)
            raise AgentFailed(
                ReasonCode.AGENT_BAD_REPLY,
                f"The agent asked Tillproof to run a tool: {names}.",
                fix="An agent must run its own tools. If this one means a handover, name it as the "
                "handover tool. To test a bare model, use “Test a prompt”.",
            )
        if not (text or handover):
            seen = "The agent's completion has no text."
            raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, seen, status=status, fix=answers.SEE_LOGS)
        return answers.reply_of(self._line, text, handover=handover)
