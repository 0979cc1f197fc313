"""Answers on their way to the server. Whatever has gathered for all calls goes in one request."""

import json
import threading
from base64 import b64encode
from dataclasses import dataclass, field

from tillproof.cli.relay.server import Json

# A batch ends with the piece that fills it. Even with the longest headers that is under 1 MB.
_BATCH_BYTES, _PIECE_BYTES, _BATCH_PIECES = 300_000, 200_000, 500
_LINGER_SECONDS = 0.02


@dataclass(eq=False)
class Answer:
    """What is yet to be posted for one call."""

    call_id: str
    number: int = 0
    head: Json = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    ending: Json = field(default_factory=dict)

    def next_piece(self) -> Json:
        body = self.body[:_PIECE_BYTES]
        del self.body[:_PIECE_BYTES]
        piece = {"call_id": self.call_id, "number": self.number, "body": b64encode(body).decode()}
        piece |= self.head | ({} if self.body else self.ending)
        self.number, self.head = self.number + 1, {}
        return piece


class Outbox:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._unsent: list[Answer] = []
        self._closed = False

    def add(
        self,
        answer: Answer,
        *,
        head: Json | None = None,
        body: bytes = b"",
        ending: Json | None = None,
    ) -> None:
        """The first ending stands, and nothing is added after it."""
        with self._changed:
            if answer.ending:
                return
            answer.head |= head or {}
            answer.body += body
            answer.ending = ending or {}
            if answer not in self._unsent:
                self._unsent.append(answer)
            self._changed.notify()

    def wait(self) -> None:
        """Until there is something to post, and a moment more unless an answer has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._unsent or self._closed)
            self._changed.wait_for(lambda: any(it.ending for it in self._unsent), _LINGER_SECONDS)

    def take(self) -> list[Json]:
        pieces: list[Json] = []
        size = 0
        with self._changed:
            while self._unsent and size < _BATCH_BYTES and len(pieces) < _BATCH_PIECES:
                answer = self._unsent.pop(0)
                pieces.append(answer.next_piece())
                size += len(json.dumps(pieces[-1]))
                if answer.body:
                    self._unsent.append(answer)
        return pieces

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
