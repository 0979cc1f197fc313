"""Server-sent events, as the HTML standard defines them."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tillproof.connectors.answers import parsed
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.transport import MAX_REPLY_BYTES, HttpStream
from tillproof.core.grading.result import ReasonCode

MEDIA_TYPE = "text/event-stream"


@dataclass(frozen=True)
class Event:
    name: str
    data: str


def max_bytes(*, streamed: bool) -> int:
    """A stream may be longer than a reply, since every few letters come wrapped in an event."""
    return MAX_REPLY_BYTES * (8 if streamed else 1)


def is_stream(response: HttpStream) -> bool:
    return response.headers.get("Content-Type", "").lower().startswith(MEDIA_TYPE)


def events(chunks: Iterable[bytes]) -> Iterator[Event]:
    """Raises AgentFailed if the stream stops in the middle of an event."""
    name, data = "", []
    for line in _lines(chunks):
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line:
            if data or name:
                yield Event(name, "\n".join(data))
            name, data = "", []
    if data or name:
        yield _last(Event(name, "\n".join(data)))


def _last(event: Event) -> Event:
    """The standard drops an event that no blank line follows, but many servers end on one."""
    if event.data.startswith(("{", "[")) and event.data.strip() != "[DONE]":
        try:
            parsed(event.data)
        except ValueError:
            raise _cut() from None
    return event


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    utf8 = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    begun: list[str] = []
    for chunk in chunks:
        *ends, rest = decoder.decode(chunk).split("\n")
        for end in ends:
            yield "".join([*begun, end])
            begun = []
        begun.append(rest)
    rest = "".join([*begun, decoder.decode(b"", final=True)])
    if rest.endswith("\n") or rest.strip() == "data: [DONE]":
        yield rest.removesuffix("\n")
    elif rest and not rest.startswith(":"):
        raise _cut()


def _cut() -> AgentFailed:
    return AgentFailed(
        ReasonCode.AGENT_ERROR,
        "The agent's stream stopped in the middle of an event, so there is no whole reply.",
        fix="Look in its logs, and at the time limit of any proxy in front of it.",
    )
