"""Breaking off at once whatever is waiting on an agent."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from tillproof.connectors.connector import AgentFailed
from tillproof.core.grading.result import Reason
from tillproof.infra import aside

Result = TypeVar("Result")


class Halted(AgentFailed):
    """Not the agent's doing: we have stopped talking to it."""


class Halt:
    """Shared by all that must end together. It is called once, and stays so."""

    def __init__(self) -> None:
        self.reason: Reason | None = None
        self._called = threading.Event()
        self._lock = threading.Lock()
        self._wakers: list[Callable[[], None]] = []

    def call(self, reason: Reason) -> None:
        with self._lock:
            if self.reason is None:
                self.reason = reason
                self._called.set()
                for wake in self._wakers:
                    wake()

    def call_and_raise(self, reason: Reason) -> NoReturn:
        self.call(reason)
        raise Halted(reason.code, reason.message) from None

    def check(self) -> None:
        """Raises Halted once it has been called."""
        if self.reason:
            self.call_and_raise(self.reason)

    def sleep(self, seconds: float) -> None:
        """Raises Halted as soon as it is called."""
        self._called.wait(seconds)
        self.check()

    @contextmanager
    def waking(self, wake: Callable[[], None]) -> Iterator[None]:
        """Have a halt before the block ends call `wake`, which must neither block nor raise."""
        with self._lock:
            self._wakers.append(wake)
            if self.reason:
                wake()
        try:
            yield
        finally:
            with self._lock:
                self._wakers.remove(wake)

    def attend(self, work: Callable[[], Result], *, grace_seconds: float = 0) -> Result:
        """The result of `work`. Raises Halted rather than wait for it past a halt and the grace.

        The work then runs out on its own thread, which a name lookup or a sample agent needs.
        """
        outcome: Future[Result] = Future()
        over = threading.Event()

        def carry_out() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:  # noqa: BLE001 - raised again for whoever waits
                outcome.set_exception(error)
            over.set()

        aside.start(carry_out)
        with self.waking(over.set):
            over.wait()
        if not wait([outcome], grace_seconds).done:
            self.check()
        return outcome.result()
