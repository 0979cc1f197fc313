"""Limits on a request's arrival, which uvicorn's httptools protocol does not have."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tillproof.web.problems import MEDIA_TYPE, Problem

MAX_HEAD_BYTES = 64_000
ARRIVAL_SECONDS = 20
# Each of these earns a request one more second, so that a large upload can take a slow line.
BYTES_A_SECOND = 20_000
# What follows a refusal is read and dropped up to here, or the caller would never see the refusal.
MAX_DRAINED_BYTES = 32_000_000


class GuardedProtocol(HttpToolsProtocol):
    _received = 0
    _in_head = True
    _began = 0.0
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Uvicorn times an idle connection only once it has answered on it.
        self._close_when_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        self._unset_keepalive_if_required()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            room = MAX_HEAD_BYTES - self._received if self._in_head else len(data)
            if not room:
                detail = f"The address and headers are at most {MAX_HEAD_BYTES:,} bytes together."
                self._refuse(HTTPStatus(431), "headers_too_large", detail)
                return
            part, data = data[:room], data[room:]
            self._received += len(part)
            super().data_received(part)
        if self._received > MAX_DRAINED_BYTES:
            self.transport.close()
        elif self._received and self._timer is None:
            self._began = self.loop.time()
            self._timer = self.loop.call_later(ARRIVAL_SECONDS, self._check_pace)

    def on_headers_complete(self) -> None:
        self._in_head = False
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._received, self._in_head = 0, True
        self._stop_timer()
        super().on_message_complete()
        if self.cycle.response_complete and self.timeout_keep_alive_task is None:
            # It was answered before all of it had come, and the rest stopped the idle timer.
            self._close_when_idle()

    def _close_when_idle(self) -> None:
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _check_pace(self) -> None:
        due = self._began + ARRIVAL_SECONDS + self._received / BYTES_A_SECOND
        if due > self.loop.time() or self.flow.read_paused:
            self._timer = self.loop.call_later(max(due - self.loop.time(), 1), self._check_pace)
            return
        detail = (
            f"A request must arrive within {ARRIVAL_SECONDS} s, and one more for each "
            f"{BYTES_A_SECOND:,} bytes. Nothing was done; send it again."
        )
        self._refuse(HTTPStatus(408), "request_timeout", detail)

    def _refuse(self, status: HTTPStatus, code: str, detail: str) -> None:
        is_answered = not self._in_head and self.cycle.response_started
        if not (is_answered or self.transport.is_closing()):
            problem = Problem(title=status.phrase, status=status, code=code, detail=detail)
            body = problem.model_dump_json(exclude={"errors"}).encode()
            head = (
                f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: {MEDIA_TYPE}\r\n"
                f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        self.transport.close()
