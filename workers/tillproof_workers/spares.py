"""Threads beyond a worker's own, for the organisations that the rest have left with few or none.

Hanging agents can hold every one of a worker's threads for minutes, and an attempt cannot be
interrupted to make room.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tillproof.infra.settings import settings
from tillproof.infra.shares import STRETCH
from tillproof.runs import dispatch
from tillproof.runs.leases import Lease

LOOK_EVERY_SECONDS = 0.1
_PART_OF_WHAT_IS_LEFT = 8


def share_of(*, threads: int, spares: int) -> int:
    """How many attempts an organisation may be brought up to, with that many `spares` in use."""
    if threads + spares >= threads * STRETCH:
        return 0
    return max(1, (threads - spares) // _PART_OF_WHAT_IS_LEFT)


class Spares:
    def __init__(self, carry_out: Callable[[Lease], None], stop: threading.Event) -> None:
        self._carry_out, self._stop = carry_out, stop
        self._busy: set[threading.Thread] = set()
        self._spares: set[threading.Thread] = set()
        self._starting = threading.Lock()

    @contextmanager
    def own_thread_busy(self) -> Iterator[None]:
        self._busy.add(threading.current_thread())
        try:
            yield
        finally:
            self._busy.discard(threading.current_thread())

    def start_due(self) -> None:
        with self._starting:
            while lease := self._claim(len(self._spares)):
                thread = threading.Thread(target=self._work, args=(lease,), name="spare")
                self._spares.add(thread)
                thread.start()

    def finish(self) -> None:
        """Claim no more, and wait for the attempts that are under way."""
        with self._starting:
            self._stop.set()
        for thread in self._spares.copy():
            thread.join()

    def _claim(self, spares: int) -> Lease | None:
        threads = settings().worker_threads
        if self._stop.is_set() or len(self._busy) < threads:
            return None
        return dispatch.claim_within(share_of(threads=threads, spares=spares))

    def _work(self, lease: Lease) -> None:
        try:
            self._carry_out(lease)
        finally:
            self._spares.discard(threading.current_thread())
