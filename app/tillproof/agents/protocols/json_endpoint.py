"""The options of the `json` protocol: any endpoint that takes and gives JSON."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from tillproof.agents.headers import HeaderTemplates
from tillproof.agents.hook_urls import HookUrl
from tillproof.agents.protocols.paths import IdPath, Path
from tillproof.agents.protocols.placeholders import (
    JOB_ID,
    OF_A_CONVERSATION,
    OF_A_TURN,
    SESSION_ID,
    named_in,
)
from tillproof.agents.protocols.templates import NO_CREDENTIALS, with_placeholders
from tillproof.core.documents import Mistake
from tillproof.infra.fields import Input, Label

PLACEHOLDERS = (*OF_A_TURN, SESSION_ID)
Words = Annotated[list[Label], Field(max_length=20)]


class Opening(Input):
    """A call that starts each conversation, before the first message."""

    url: Annotated[HookUrl, with_placeholders(OF_A_CONVERSATION)]
    """A path on the agent's host, or a whole URL. Only that host gets its credentials."""
    method: Literal["POST", "PUT", "GET"] = "POST"
    body: Annotated[JsonValue, with_placeholders(OF_A_CONVERSATION)] = {}
    session_path: IdPath | None = None
    """Where its answer has the value for `{{session_id}}`."""


class Stream(Input):
    """For a reply in server-sent events. The paths are then read in each event."""

    event: Label | None = None
    """Only the events of this name or `type` hold the reply."""
    text: Literal["pieces", "whole"] = "pieces"
    """Whether each event has the next piece of the reply, or all of it so far."""
    end: Label | None = "[DONE]"
    """The last event's name, `type` or data. Null if the agent only closes the stream."""


class Poll(Input):
    """For a reply that is fetched with GET until it is ready. The paths are read there."""

    url: Annotated[HookUrl, with_placeholders((*PLACEHOLDERS, JOB_ID))] | None = None
    """Without it, the Location header of the answer to the message is followed."""
    id_path: IdPath | None = None
    """Where the answer to the message has the value for `{{job_id}}`."""
    status_path: Path | None = None
    """Without it, the first 200 that has a reply is the last."""
    done: Annotated[Words, Field(min_length=1)] = ["completed", "done", "succeeded", "success"]
    failed: Words = ["failed", "error", "cancelled", "canceled", "expired"]
    interval_seconds: Annotated[float, Field(strict=True, ge=0.05, le=60)] = 1


class JsonOptions(Input):
    method: Literal["POST", "PUT", "PATCH"] = "POST"
    body: Annotated[JsonValue, with_placeholders(PLACEHOLDERS)]
    """The JSON of each turn, with placeholders such as `{{message}}` in its values."""
    headers: Annotated[HeaderTemplates, with_placeholders(PLACEHOLDERS), NO_CREDENTIALS] = {}
    """Further headers, which may hold placeholders. They are not secret."""
    reply_path: Path
    """Where the answer has the message for the customer. Several are joined."""
    session_path: IdPath | None = None
    """Where the answer has the value for `{{session_id}}`."""
    handover_path: Path | None = None
    """Where the answer has `true`, or `handover_value`, when the agent hands over."""
    handover_value: Label | None = None
    claims_path: Path | None = None
    """Where the answer lists what the agent says that it did: `refunded`, `cancelled`."""
    opening: Opening | None = None
    stream: Stream | None = None
    poll: Poll | None = None

    def sent(self, url: str) -> set[str]:
        """The placeholders in the request that carries a turn."""
        return named_in([url, self.body, dict(self.headers)])

    def conflicts(self, url: str) -> Iterator[Mistake]:
        """The mistakes that lie between fields."""
        sent, poll = self.sent(url), self.poll
        polled = named_in(poll.url) if poll else set()
        opened = self.opening and self.opening.session_path
        if not isinstance(self.body, dict | list):
            yield Mistake("body", 'Give a JSON object, such as {"text": "{{message}}"}')
        elif not sent & {"message", "messages"}:
            yield Mistake("body", "Put {{message}} or {{messages}} where the customer's words go")
        if SESSION_ID in sent | polled and not (self.session_path or opened):
            message = (
                "Say where the agent gives {{session_id}}, or send {{conversation_id}} instead"
            )
            yield Mistake("session_path", message)
        if (self.session_path or opened) and SESSION_ID not in sent | polled:
            yield Mistake("body", "Put {{session_id}} where the agent expects its session id back")
        if self.handover_value and not self.handover_path:
            yield Mistake("handover_path", "Say where the answer has the handover value")
        if poll and self.stream:
            yield Mistake("poll", "A reply is either streamed or polled for; choose one")
        if poll and JOB_ID in polled and not poll.id_path:
            yield Mistake("poll.id_path", "Say where the agent gives {{job_id}}")
        if poll and poll.url and not (poll.status_path or polled & {JOB_ID, "request_id"}):
            message = "Put {{job_id}} in it or give a status path, or an old reply could be read"
            yield Mistake("poll.url", message)
