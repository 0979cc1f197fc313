"""Any JSON endpoint, described by a template for its request and paths into its answer."""

import json
from dataclasses import replace

from pydantic import JsonValue

from tillproof.agents.protocols import paths
from tillproof.agents.protocols.json_endpoint import JsonOptions, Opening, Poll
from tillproof.agents.protocols.placeholders import (
    JOB_ID,
    SESSION_ID,
    Values,
    fill,
    fill_headers,
    fill_url,
)
from tillproof.connectors import answers, json_reading, sending, sse, values
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.json_reading import Answer
from tillproof.connectors.line import Call, Line
from tillproof.connectors.transport import HttpReply
from tillproof.core.evidence.transcript import Reply
from tillproof.core.grading.result import ReasonCode
from tillproof.infra.headers import retry_after_seconds


class JsonConnector:
    def __init__(self, line: Line) -> None:
        self._line, self._redactor = line, line.redactor
        self._options = JsonOptions.model_validate(line.target.agent.options)
        self._opening = self._options.opening
        self._known: dict[str, JsonValue] = {}
        self._turn: dict[str, JsonValue] = {}

    def open(self, context: Context) -> None:
        self._known = values.of_conversation(context)

    def send(self, message: Message) -> Reply:
        options, until = self._options, self._line.target.turn_deadline()
        # A redelivery is the same request, even if the first has since brought a session id.
        again = self._turn.get("request_id") == message.request_id
        with values.filling():
            if self._opening:
                self._start(self._opening, until)
                self._opening = None
            if not again:
                self._turn = self._known | values.of_turn(message)
            first = self._deliver(message, until)
            answer = self._await(first, options.poll, until) if options.poll else first
        handover = answers.hands_over(
            answer.documents, options.handover_path, options.handover_value
        )
        if answer.text is None and not handover:
            raise answer.lacks("reply", options.reply_path, self._redactor)
        if options.session_path and not again:
            self._keep_session(options.session_path, answer, first)
        claims = answers.claims_in(answer.documents, options.claims_path)
        return answers.reply_of(self._line, answer.text or "", handover=handover, claims=claims)

    def close(self) -> None:
        self._line.close()

    def _start(self, opening: Opening, until: float) -> None:
        call = self._call(opening.method, opening.url, opening.body, self._known, until)
        response = sending.ask(self._line, call)
        fix = "Check the opening call's address and body, and the agent's headers."
        answers.require_success(response, self._redactor, of="the opening call", fix=fix)
        if opening.session_path:
            self._keep_session(opening.session_path, self._beside(response, opening.session_path))

    def _deliver(self, message: Message, until: float) -> Answer:
        options, url = self._options, self._line.target.agent.url
        call = self._call(options.method, url, options.body, self._turn, until)
        call = replace(call, id=message.request_id)
        if options.stream:
            headers = {"Accept": f"{sse.MEDIA_TYPE}, application/json", **call.headers}
            call = replace(call, headers=headers, max_bytes=sse.max_bytes(streamed=True))
        with sending.deliver(self._line, call, message) as response:
            if options.stream and sse.is_stream(response):
                return json_reading.streamed(
                    response, options.reply_path, options.stream, self._redactor
                )
            if sse.is_stream(response):
                start = self._redactor.excerpt(next(response.chunks, b""))
                seen = f"The agent's answer is a stream of events, which starts with {start}."
                fix = "Set the agent's reply to be read as a stream."
                raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, seen, fix=fix)
            return self._whole(response.read())

    def _await(self, first: Answer, poll: Poll, until: float) -> Answer:
        if poll.status_path and self._is_ready(first, poll) and first.text is not None:
            return first
        known = dict(self._turn)
        if (session_id := first.id_at(self._options.session_path)) is not None:
            known[SESSION_ID] = session_id
        if poll.id_path:
            if (job_id := first.id_at(poll.id_path)) is None:
                raise first.lacks("job id", poll.id_path, self._redactor)
            known[JOB_ID] = job_id
        call = self._call("GET", poll.url or "", None, known, until)
        if not poll.url:
            call = replace(call, url=self._location(first, known))
        answer = first
        while True:
            sending.pause_before_polling(
                max(poll.interval_seconds, retry_after_seconds(answer.headers) or 0),
                until,
                seen=f"It last sent {answers.quoted(answer.documents[0], self._redactor)}.",
                fix="If that is its finished answer, correct the paths, or the statuses for done.",
            )
            response = sending.ask(self._line, call)
            fix = "Check the address that is polled."
            answers.require_success(response, self._redactor, of="a poll", fix=fix)
            if self._is_ready(answer := self._whole(response), poll):
                # This status is not the turn's, and must not pass for a duplicate turned away.
                return replace(answer, status=200)

    def _is_ready(self, answer: Answer, poll: Poll) -> bool:
        if not poll.status_path:
            return answer.status == 200 and bool(answer.text)
        statuses = set(map(paths.as_word, answers.found_in(answer.documents, poll.status_path)))
        if statuses.intersection(map(str.casefold, poll.failed)):
            raise answers.error_in(answer.documents[0], self._redactor)
        return bool(statuses.intersection(map(str.casefold, poll.done)))

    def _location(self, first: Answer, known: Values) -> str:
        if location := first.headers.get("Location"):
            return values.on_own_host(fill_url(self._line.target.agent.url, known), location)
        raise AgentFailed(
            ReasonCode.AGENT_BAD_REPLY,
            "The agent's answer has no Location header to poll.",
            status=first.status,
            fix="Give the address to poll in the agent's settings.",
        )

    def _keep_session(self, path: str, *answered: Answer) -> None:
        found = [it for answer in answered if (it := answer.id_at(path)) is not None]
        if found:
            self._known[SESSION_ID] = found[0]
        elif SESSION_ID not in self._known:
            # To go on without it would test an agent that forgets every turn.
            raise answered[0].lacks("session id", path, self._redactor)

    def _whole(self, response: HttpReply) -> Answer:
        waiting = self._options.poll and not response.body.strip()
        path = None if waiting else self._options.reply_path
        return json_reading.whole(response, path, self._redactor)

    def _beside(self, response: HttpReply, path: str) -> Answer:
        if path.startswith(paths.HEADER):
            return Answer(response.status, response.headers, [""], None)
        return json_reading.whole(response, path, self._redactor)

    def _call(self, method: str, url: str, body: JsonValue, known: Values, until: float) -> Call:
        call = Call(
            until=until,
            method=method,
            url=fill_url(url, known),
            headers=fill_headers(self._options.headers, known),
        )
        if method == "GET":
            return call
        content = json.dumps(fill(body, known)).encode()
        return replace(call, headers={**values.JSON_HEADERS, **call.headers}, body=content)
