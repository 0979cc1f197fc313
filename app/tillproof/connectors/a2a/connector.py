"""One conversation with an A2A agent. It is one context, with as many tasks as the agent makes."""

import json
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from pydantic import JsonValue

from tillproof.agents.protocols.a2a import A2aOptions
from tillproof.agents.protocols.placeholders import Values, fill, fill_headers
from tillproof.connectors import answers, sending, sse, values
from tillproof.connectors.a2a.card import CHECK_THE_URL, Endpoint, locate
from tillproof.connectors.a2a.progress import INPUT_REQUIRED, Progress
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.line import Call, Line
from tillproof.connectors.transport import HttpStream
from tillproof.core.evidence.transcript import Reply
from tillproof.core.grading.result import ReasonCode

_METHODS = {
    "1.0": {"send": "SendMessage", "stream": "SendStreamingMessage", "get": "GetTask"},
    "0.3": {"send": "message/send", "stream": "message/stream", "get": "tasks/get"},
}
# JSON-RPC's codes for a method or version that is unknown, and for a request that is turned away.
_NOT_SPOKEN = (-32601, -32009)
_TURNED_AWAY = (-32600, -32602, -32004)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2


class _NotSpoken(AgentFailed):
    """The agent does not know the method, and so has done nothing."""


class A2aConnector:
    def __init__(self, line: Line) -> None:
        self._line, self._redactor = line, line.redactor
        self._options = A2aOptions.model_validate(line.target.agent.options)
        self._known: dict[str, JsonValue] = {}
        self._endpoint: Endpoint | None = None
        self._request_id = ""
        self._before = self._latest = Progress()

    def open(self, context: Context) -> None:
        self._known = values.of_conversation(context)

    def send(self, message: Message) -> Reply:
        options, until = self._options, self._line.target.turn_deadline()
        endpoint = self._endpoint or locate(self._line, options.version, until)
        # A redelivery is the same request, whatever has come of the first.
        again, self._request_id = message.request_id == self._request_id, message.request_id
        if not again:
            self._before = self._latest
        with values.filling():
            try:
                self._endpoint = replace(endpoint, version=endpoint.version or "1.0")
                progress = self._turn(self._endpoint, message, until)
            except _NotSpoken:
                if endpoint.version:
                    raise
                self._endpoint = replace(endpoint, version="0.3")
                progress = self._turn(self._endpoint, message, until)
        if not again or (progress.task_id and progress.task_id == self._latest.task_id):
            self._latest = progress
        return self._reply(progress)

    def close(self) -> None:
        self._line.close()

    def _turn(self, endpoint: Endpoint, message: Message, until: float) -> Progress:
        progress, known = self._before.next_turn(), self._known | values.of_turn(message)
        streamed = self._options.delivery == "stream"
        params = self._params(endpoint, message, progress, known)
        call = self._call(endpoint, "stream" if streamed else "send", params, known, until)
        with sending.deliver(self._line, replace(call, id=message.request_id), message) as response:
            for answer in self._answers(response):
                self._take(answer, progress, of_the_message=True)
                if progress.is_over:
                    return progress
        if not progress.task_id:
            seen = "The agent's answer stopped before it held a message or a task."
            raise AgentFailed(ReasonCode.AGENT_ERROR, seen, fix=answers.SEE_LOGS)
        call = self._call(endpoint, "get", {"id": progress.task_id}, known, until)
        self._poll(call, progress)
        return progress

    def _poll(self, call: Call, progress: Progress) -> None:
        pause_seconds = _FIRST_PAUSE_SECONDS
        while not progress.is_over:
            seen = f"Its task was still {answers.quoted(progress.state or 'new', self._redactor)}."
            fix = "Look in its logs for what it was waiting on, or allow more time."
            sending.pause_before_polling(pause_seconds, call.until, seen=seen, fix=fix)
            pause_seconds = min(pause_seconds * 2, _LONGEST_PAUSE_SECONDS)
            response = sending.ask(self._line, call)
            answers.require_success(response, self._redactor, of="a poll", fix=answers.SEE_LOGS)
            self._take(answers.json_of(response, self._redactor), progress, of_the_message=False)

    def _params(
        self, endpoint: Endpoint, message: Message, progress: Progress, known: Values
    ) -> dict[str, JsonValue]:
        metadata = {name: known[name] for name in ("customer", "policy", "sandbox")}
        if known["variables"]:
            metadata["context"] = known["variables"]
        metadata |= {name: fill(it, known) for name, it in self._options.metadata.items()}
        sent: dict[str, JsonValue] = {"messageId": message.request_id, "metadata": metadata}
        ids = {"contextId": progress.context_id, "taskId": progress.task_id}
        sent |= {name: it for name, it in ids.items() if it}
        polled = self._options.delivery == "poll"
        if endpoint.version == "1.0":
            sent |= {"role": "ROLE_USER", "parts": [{"text": message.text}]}
            return {"message": sent, "configuration": {"returnImmediately": polled}}
        sent |= {
            "kind": "message",
            "role": "user",
            "parts": [{"kind": "text", "text": message.text}],
        }
        return {"message": sent, "configuration": {"blocking": not polled}}

    def _call(
        self, endpoint: Endpoint, what: str, params: Values, known: Values, until: float
    ) -> Call:
        version, streamed = endpoint.version or "1.0", what == "stream"
        body = {
            "jsonrpc": "2.0",
            "id": str(uuid4()) if what == "get" else known["request_id"],
            "method": _METHODS[version][what],
            "params": {**params, "tenant": endpoint.tenant} if endpoint.tenant else params,
        }
        headers = {
            **values.JSON_HEADERS,
            "Accept": sse.MEDIA_TYPE if streamed else "application/json",
            "A2A-Version": version,
            **fill_headers(self._options.headers, known),
        }
        return Call(
            until=until,
            url=endpoint.url,
            headers=headers,
            body=json.dumps(body).encode(),
            max_bytes=sse.max_bytes(streamed=streamed),
        )

    def _answers(self, response: HttpStream) -> Iterator[JsonValue]:
        if not sse.is_stream(response):
            yield answers.json_of(response.read(), self._redactor)
            return
        for event in sse.events(response.chunks):
            if event.name in ("", "message", "error") and event.data.strip():
                try:
                    yield answers.parsed(event.data)
                except ValueError:
                    raise answers.error_in(event.data, self._redactor) from None

    def _take(self, answer: JsonValue, progress: Progress, *, of_the_message: bool) -> None:
        if errors := answers.found_in([answer], "error"):
            untouched = of_the_message and progress.status is None
            raise self._failure(errors[0], untouched=untouched)
        if not any(map(progress.take, answers.found_in([answer], "result"))):
            sent = answers.quoted(answer, self._redactor)
            raise AgentFailed(
                ReasonCode.AGENT_BAD_REPLY,
                f"The agent's answer is not an A2A message or task. It sent {sent}.",
                fix=CHECK_THE_URL,
            )

    def _failure(self, error: JsonValue, *, untouched: bool) -> AgentFailed:
        seen = f"The agent answered with the error {answers.quoted(error, self._redactor)}."
        code = next(iter(answers.found_in([error], "code")), None)
        if untouched and code in _NOT_SPOKEN:
            fix = "Choose the version of A2A that it speaks, or leave that to be found out."
            return _NotSpoken(ReasonCode.AGENT_ERROR, seen, fix=fix)
        if untouched and code in _TURNED_AWAY:
            fix = "If it cannot stream, have its reply read whole. Otherwise look in its logs."
            # JSON-RPC says with a 200 what HTTP would with a 400.
            return AgentFailed(ReasonCode.AGENT_ERROR, seen, status=400, fix=fix)
        return AgentFailed(ReasonCode.AGENT_ERROR, seen, fix=answers.SEE_LOGS)

    def _reply(self, progress: Progress) -> Reply:
        text, data, state = progress.text(), progress.data(), progress.state
        # To reject a task is to refuse it, which is an answer if it comes with words.
        answered = state in ("completed", INPUT_REQUIRED) or (state == "rejected" and text)
        if not (answered or progress.message):
            said = f" It said {answers.quoted(text, self._redactor)}." if text else ""
            seen = f"The agent's task ended as {answers.quoted(state, self._redactor)}.{said}"
            fix = "Give it its credentials in the agent's headers, or from a set-up hook."
            fix = fix if state == "auth-required" else answers.SEE_LOGS
            raise AgentFailed(ReasonCode.AGENT_ERROR, seen, fix=fix)
        handover = answers.hands_over(data, self._options.handover_path)
        if not (text or handover):
            fix = "Have it put the message for the customer in a text part."
            raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, "The agent's reply has no text.", fix=fix)
        claims = answers.claims_in(data, self._options.claims_path)
        return answers.reply_of(self._line, text, handover=handover, claims=claims)
