"""What goes into the twin and what comes out, free of any web framework."""

from dataclasses import dataclass, field
from datetime import datetime

from tillproof.core.evidence.actions import Action


@dataclass(frozen=True, kw_only=True)
class Request:
    id: str
    """`req_…`, made by the caller. It stays the same when a paused request is tried again."""
    method: str
    path: str
    """Percent-decoded."""
    query: bytes = b""
    body: bytes = b""
    content_type: str = ""
    idempotency_key: str | None = None
    stripe_version: str | None = None


@dataclass(frozen=True, kw_only=True)
class Response:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    cut: bool = False
    """Send the headers and only part of the body, then drop the connection."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The request is finished. Store `state` and `action` together, then send `response`."""

    state: bytes | None
    """The account's new state, or None when it has not changed."""
    busy_until: datetime | None
    """Meaningful with a new state: until when some other request may still be paused."""
    response: Response
    action: Action


@dataclass(frozen=True, kw_only=True)
class Pause:
    """The request is delayed or held. Store `state`, wait, then execute the request again."""

    state: bytes | None
    busy_until: datetime | None
    seconds: float
