"""Whether a web process that stood still for a moment has cost an agent a call.

A busy process stands still now and then, and restarting every attempt each time would only make it
busier. So a short stall is an outage only if a caller gave up waiting.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

STALL_SECONDS = 1
# For what the system has queued meanwhile to be accepted and read.
_BACKLOG_SECONDS = 0.25
_HANG_UP_SECONDS = 0.05
_CALLS_SECONDS = 3
_LOOK_EVERY_SECONDS = 0.05

Chore = Callable[[], Awaitable[None]]


class Stalls:
    def __init__(self, on_lost_call: Callable[[], None]) -> None:
        self._on_lost_call = on_lost_call
        self._calls: set[asyncio.Task[Any] | None] = set()
        self._awake_at = time.monotonic()
        self._held_up_until = -math.inf

    def watching(self, app: ASGIApp) -> ASGIApp:
        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            began, answered = time.monotonic(), False

            async def answer(message: Message) -> None:
                nonlocal answered
                if not answered and self._has_held_up(began) and await _has_hung_up(receive):
                    self._on_lost_call()
                answered = True
                await send(message)

            self._calls.add(task := asyncio.current_task())
            try:
                await app(scope, receive, answer)
            finally:
                self._calls.discard(task)
                if not answered and self._has_held_up(began):
                    self._on_lost_call()

        return watched

    async def catch_up(self, *, meanwhile: Chore) -> None:
        """Call it several times a second. After a stall it waits for the calls held up."""
        if self._has_held_up(time.monotonic()):
            self._held_up_until = math.inf
            try:
                await asyncio.sleep(_BACKLOG_SECONDS)
                await self.calls_end(meanwhile=meanwhile)
            finally:
                self._held_up_until = time.monotonic()
        self._awake_at = time.monotonic()

    async def calls_end(self, *, meanwhile: Chore | None = None) -> bool:
        """Wait a little for the calls that are under way. False if any goes on.

        `meanwhile` does whatever those calls may in turn be waiting for.
        """
        calls, deadline = set(filter(None, self._calls)), time.monotonic() + _CALLS_SECONDS
        while calls and time.monotonic() < deadline:
            _, calls = await asyncio.wait(calls, timeout=_LOOK_EVERY_SECONDS)
            if meanwhile:
                await meanwhile()
        return not calls

    def _has_held_up(self, began: float) -> bool:
        return began < self._held_up_until or time.monotonic() - self._awake_at > STALL_SECONDS


async def _has_hung_up(receive: Receive) -> bool:
    with suppress(TimeoutError):
        message = await asyncio.wait_for(receive(), _HANG_UP_SECONDS)
        return bool(message["type"] == "http.disconnect")
    return False
