"""What passes between the server and a relay."""

from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import Base64Bytes, Field, model_validator

from tillproof.infra.fields import Input, Label, Output, matching

_Count = Annotated[int, Field(ge=0, lt=2**31)]
_HeaderText = Annotated[str, matching(r"[\x00-\xff]*", "Must be Latin-1 text")]


class FromRelay(Input):
    relay_id: UUID
    """Made up by the relay when it starts. A run is served by the first that it sees."""


class RelayPoll(FromRelay):
    number: Annotated[_Count, Field(ge=1)]
    """Higher each time, also when a poll is tried again."""
    received: _Count = 0
    """The `number` of the last poll whose response arrived."""


class RelayedCall(Output):
    id: UUID
    conversation: UUID
    """Calls with the same one share their cookies."""
    method: str
    url: str
    headers: dict[str, str]
    body: str | None
    """In base64."""
    timeout_seconds: float
    """From now, for everything up to the last byte of the response."""
    max_bytes: int
    """Of the response's body, once it is decompressed."""


class RelayedCalls(Output):
    calls: list[RelayedCall] = []
    """To be made now. None is ever handed out again."""
    awaited: list[UUID] = []
    """All the calls whose answers are still wanted. Hang up on any other."""
    finished: bool = False
    """Whether the run is over, so that the relay can go."""


class FailureKind(StrEnum):
    NOT_ALLOWED = "not_allowed"
    UNSENDABLE = "unsendable"
    DNS = "dns"
    UNREACHABLE = "unreachable"
    CERTIFICATE = "certificate"
    TLS = "tls"
    TIMEOUT = "timeout"
    CUT = "cut"
    ENCODING = "encoding"
    COMPRESSION = "compression"
    TOO_LARGE = "too_large"


class CallFailure(Input):
    kind: FailureKind
    peer: Label
    """The host and port that were called; for `not_allowed`, the origin that was not."""
    sent: bool = True
    """False only if no byte of the request left."""
    detail: Label = "no reason given"
    """For `unsendable`, `unreachable` and `certificate`: what was wrong."""


class AnswerPiece(Input):
    call_id: UUID
    number: _Count
    """From 0 for each call, without gaps. One that has been posted before is ignored."""
    status: Annotated[int, Field(ge=100, le=999)] | None = None
    """In the first piece, with `headers`, unless no response came."""
    headers: dict[_HeaderText, _HeaderText] = {}
    body: Base64Bytes = b""
    """The next bytes, decompressed, in base64."""
    last: bool = False
    """Whether the response is now whole."""
    failure: CallFailure | None = None
    """Why no more will come, if it is not."""

    @model_validator(mode="after")
    def _begins_with_an_outcome(self) -> Self:
        if self.number == 0 and self.status is None and self.failure is None:
            raise ValueError("The first piece needs a status or a failure")
        return self


class RelayAnswers(FromRelay):
    pieces: Annotated[list[AnswerPiece], Field(max_length=500)]
