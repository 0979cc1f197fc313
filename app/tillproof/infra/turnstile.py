"""A few places for many threads, handed to each waiting group in turn."""

import threading
from collections import deque
from collections.abc import Hashable


class Turnstile:
    """A group of one waits behind one thread of each other group, however large those are."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, deque[threading.Lock]] = {}

    @property
    def waiting(self) -> int:
        with self._lock:
            return sum(map(len, self._waiting.values()))

    def enter(self, group: Hashable) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            gate = threading.Lock()
            gate.acquire()
            self._waiting.setdefault(group, deque()).append(gate)
        gate.acquire()

    def leave(self) -> None:
        with self._lock:
            if not self._waiting:
                self._free += 1
                return
            group = next(iter(self._waiting))
            gates = self._waiting.pop(group)
            gate = gates.popleft()
            if gates:
                self._waiting[group] = gates
        gate.release()
