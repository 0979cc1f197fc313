"""Finding the reply in whatever a JSON endpoint answers, whole or streamed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import JsonValue

from tillproof.agents.protocols import paths
from tillproof.agents.protocols.json_endpoint import Stream
from tillproof.connectors import answers, sse
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.transport import HttpReply, HttpStream
from tillproof.core.grading.result import ReasonCode

_MAX_SEARCHED_EVENTS = 200


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    documents: Sequence[JsonValue]
    """The body, or each event of a stream."""
    text: str | None
    """None if the reply's path leads to no text."""

    def id_at(self, path: str | None) -> str | int | None:
        if path and path.startswith(paths.HEADER):
            return self.headers.get(path.removeprefix(paths.HEADER)) or None
        found = reversed(answers.found_in(self.documents, path))
        return next((it for it in found if isinstance(it, str | int) and it != ""), None)

    def lacks(self, what: str, path: str, redactor: Redactor) -> AgentFailed:
        """Say that `path` does not lead to the `what`, and which paths might."""
        searched = self.documents[:_MAX_SEARCHED_EVENTS]
        likely = list(dict.fromkeys(it for one in searched for it in paths.holding_text(one)))
        listed = redactor.error(", ".join(f"`{it}`" for it in likely[:5]))
        shown = self.documents[0] if len(self.documents) == 1 else list(searched[:5])
        return AgentFailed(
            ReasonCode.AGENT_BAD_REPLY,
            f"The agent's answer has no {what} at `{path}`. "
            f"It sent {answers.quoted(shown, redactor)}.",
            status=self.status,
            fix=f"Change the path of the {what}. There is text at {listed}."
            if listed
            else f"It holds no text at all. Check the request, and how the agent gives its {what}.",
        )


def whole(response: HttpReply, reply_path: str | None, redactor: Redactor) -> Answer:
    """`reply_path` is None for an answer that need hold no reply, nor any body."""
    document: JsonValue
    if reply_path is None and not response.body.strip():
        document = ""
    elif reply_path == paths.WHOLE and response.body and not answers.is_html(response.body):
        document = _json_or_text(response.body.decode(errors="replace"))
    else:
        document = answers.json_of(response, redactor)
    texts = answers.texts_in(document, reply_path)
    if answers.is_error(document, has_reply=any(texts)):
        raise answers.error_in(document, redactor)
    text = "\n\n".join(filter(None, texts)) if texts else None
    return Answer(response.status, response.headers, [document], text)


def streamed(response: HttpStream, reply_path: str, stream: Stream, redactor: Redactor) -> Answer:
    documents: list[JsonValue] = []
    pieces: list[str] = []
    last = None
    for last in sse.events(response.chunks):
        document = _json_or_text(last.data)
        names = _names(last, document)
        is_marker = last.data.strip() == stream.end
        ends = is_marker or (stream.end is not None and stream.end in names)
        # What closes a stream of pieces often repeats them all.
        repeats = ends and stream.text == "pieces" and bool(pieces) and stream.end in names[:3]
        wanted = stream.event in names if stream.event else not repeats
        texts = answers.texts_in(document, reply_path) if wanted and not is_marker else []
        if last.name == "error" or answers.is_error(document, has_reply=any(texts)):
            raise answers.error_in(document, redactor)
        documents.append(document)
        if stream.text == "pieces":
            pieces += texts
        elif any(texts):
            pieces = ["\n\n".join(texts)]
        if ends:
            break
    else:
        if stream.end:
            seen = (
                f"Its last event was {_described(last, redactor)}" if last else "It had no events"
            )
            raise AgentFailed(
                ReasonCode.AGENT_ERROR,
                f"The agent's stream stopped before “{stream.end}”, so may be cut short. {seen}.",
                fix="If that is how it ends, change the stream's end in the agent's settings.",
            )
    return Answer(response.status, response.headers, documents, "".join(pieces) if pieces else None)


def _json_or_text(text: str) -> JsonValue:
    """Plain text that happens to be a number or `true` is still text."""
    with suppress(ValueError):
        if isinstance(document := answers.parsed(text), dict | list | str):
            return document
    return text


def _names(event: sse.Event, document: JsonValue) -> list[JsonValue]:
    """What an event may be known by: its name, `type` and `event`, and then any flag it sets."""
    fields = document if isinstance(document, dict) else {}
    flags = [name for name, value in fields.items() if value is True]
    return [event.name or "message", fields.get("type", ""), fields.get("event", ""), *flags]


def _described(event: sse.Event, redactor: Redactor) -> str:
    return answers.quoted(f"{event.name}: {event.data}" if event.name else event.data, redactor)
