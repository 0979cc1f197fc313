"""Queues whose first thread does the errands of all who wait behind it."""

import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Generic, TypeVar

Errand = TypeVar("Errand")


class _Place(Generic[Errand]):
    def __init__(self, errand: Errand) -> None:
        self.errand = errand
        self.is_served = False
        self.gate = threading.Lock()
        self.gate.acquire()


class Lead(Generic[Errand]):
    """The head of a lane. Whatever it gathers counts as done once it leaves."""

    def __init__(self, lane: deque[_Place[Errand]], lock: threading.Lock) -> None:
        self._lane, self._lock = lane, lock
        self.gathered = 1

    def gather(self, most: int) -> list[Errand]:
        """Its own errand, and those behind it, in the order of their arrival."""
        with self._lock:
            errands = [place.errand for place in islice(self._lane, most)]
        self.gathered = len(errands)
        return errands


class Lanes(Generic[Errand]):
    """Each lane has one thread at work, however many wait in it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lanes: dict[Hashable, deque[_Place[Errand]]] = {}

    @property
    def waiting(self) -> int:
        with self._lock:
            return sum(len(lane) - 1 for lane in self._lanes.values())

    @contextmanager
    def joined(self, name: Hashable, errand: Errand) -> Iterator[Lead[Errand] | None]:
        """Wait to lead the lane, or give None once another thread has done the errand."""
        place = _Place(errand)
        with self._lock:
            lane = self._lanes.setdefault(name, deque())
            lane.append(place)
            is_first = len(lane) == 1
        if not is_first:
            place.gate.acquire()
        if place.is_served:
            yield None
            return
        lead = Lead(lane, self._lock)
        try:
            yield lead
        finally:
            self._leave(name, lead.gathered)

    def _leave(self, name: Hashable, gathered: int) -> None:
        with self._lock:
            lane = self._lanes[name]
            lane.popleft()
            for _ in range(gathered - 1):
                served = lane.popleft()
                served.is_served = True
                served.gate.release()
            if lane:
                lane[0].gate.release()
            else:
                del self._lanes[name]
