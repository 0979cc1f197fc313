"""Sharing threads that wait on customers' servers, any of which may hang.

A pool has a usual size. When all of that is taken, it still has a thread for an organisation that
holds none, so that no few organisations can shut the others out.
"""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar
from uuid import UUID

from anyio import CapacityLimiter, to_thread

from tillproof.infra.errors import ServiceError

STRETCH = 4
"""A pool never grows past this many times its usual size."""

Result = TypeVar("Result")


def has_room(*, held: int, in_use: int, usual: int) -> bool:
    """Whether an organisation that holds `held` of the threads `in_use` may have one more."""
    return in_use < (usual if held else usual * STRETCH)


class WaitingRoom:
    """For requests that wait on a customer's server, which must not use the pages' threads."""

    def __init__(self, *, usual: int, each: int, refusal: Callable[[], ServiceError]) -> None:
        self._usual, self._each, self._refusal = usual, each, refusal
        self._threads = CapacityLimiter(usual * STRETCH)
        # Touched only on the event loop.
        self._held: Counter[UUID] = Counter()

    async def run(self, organisation_id: UUID, work: Callable[[], Result]) -> Result:
        """Raises the refusal at once if there is no room."""
        held, one = self._held[organisation_id], Counter([organisation_id])
        if held >= self._each or not has_room(
            held=held, in_use=self._held.total(), usual=self._usual
        ):
            raise self._refusal()
        self._held += one
        try:
            return await to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._held -= one
