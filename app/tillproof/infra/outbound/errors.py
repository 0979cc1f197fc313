"""Why a call gave no usable response."""

from enum import StrEnum


class Failure(StrEnum):
    BLOCKED = "blocked"
    UNREACHABLE = "unreachable"
    TLS = "tls"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    BROKEN = "broken"


class OutboundError(Exception):
    """A call that gave no usable response. Of the request, its text names only host and port.

    `may_have_arrived` is False only when no byte of the request was sent.
    """

    def __init__(self, failure: Failure, message: str, *, may_have_arrived: bool) -> None:
        super().__init__(message)
        self.failure = failure
        self.may_have_arrived = may_have_arrived
