"""Reaching an agent through the machine of whoever launched the run."""

import threading
from base64 import b64encode
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from uuid import uuid4

from starlette.datastructures import Headers

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.halting import Halt
from tillproof.connectors.target import Target
from tillproof.connectors.transport import HttpRequest, HttpStream, failure_from
from tillproof.relays.failures import explain
from tillproof.relays.schemas import AnswerPiece, CallFailure, FailureKind, RelayedCall
from tillproof.relays.waiting import Calls, NoAnswer


class RelayTransport:
    """The relay keeps the cookies, since only it knows the address that set them."""

    def __init__(self, target: Target, halt: Halt | None = None) -> None:
        if target.relayed_run_id is None:
            raise ValueError("Only a relayed run has a relay.")
        self._calls = Calls(target.organisation_id, target.relayed_run_id)
        self._conversation = uuid4()
        self._halt = halt or Halt()

    @contextmanager
    def open(self, request: HttpRequest) -> Iterator[HttpStream]:
        call = RelayedCall(
            id=uuid4(),
            conversation=self._conversation,
            method=request.method,
            url=request.url,
            headers=dict(request.headers),
            body=None if request.body is None else b64encode(request.body).decode(),
            timeout_seconds=request.timeout_seconds,
            max_bytes=request.max_bytes,
        )
        with closing(self._pieces(call)) as pieces:
            first = next(pieces)
            if first.status is None:
                raise _failed(first.failure or _at_agent(FailureKind.CUT), call)
            body = _body(chain([first], pieces), call)
            yield HttpStream(first.status, Headers(first.headers), body)

    def close(self) -> None:
        """Nothing is held between calls."""

    def _pieces(self, call: RelayedCall) -> Generator[AnswerPiece]:
        rung = threading.Event()
        try:
            with self._halt.waking(rung.set):
                yield from self._calls.pieces(call, rung=rung, on_waking=self._halt.check)
        except NoAnswer as silence:
            raise AgentFailed(silence.reason.code, silence.reason.message) from None


def _body(pieces: Iterable[AnswerPiece], call: RelayedCall) -> Iterator[bytes]:
    left = call.max_bytes
    for piece in pieces:
        if piece.body:
            yield piece.body[:left]
        if (left := left - len(piece.body)) < 0:
            raise _failed(_at_agent(FailureKind.TOO_LARGE), call)
        if piece.failure:
            raise _failed(piece.failure, call)


def _at_agent(kind: FailureKind) -> CallFailure:
    return CallFailure(kind=kind, peer="the agent")


def _failed(failure: CallFailure, call: RelayedCall) -> AgentFailed:
    return failure_from(explain(failure, call))
