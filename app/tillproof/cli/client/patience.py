"""Waiting that a signal or the deadline can end."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tillproof.cli.client.exits import CutShort

_SLICE_SECONDS = 0.05
# A wrapper such as npm or timeout may pass on a signal that we have already had.
_ECHO_SECONDS = 2


class Patience:
    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._deadline = time.monotonic() + timeout_seconds
        self._cancelled_at: float | None = None

    def check(self) -> None:
        if self._cancelled_at is not None:
            raise CutShort("The command was cancelled.")
        if time.monotonic() > self._deadline:
            raise CutShort(
                f"There was no verdict after {self._timeout_seconds:g} s. "
                "Allow more with --timeout."
            )

    def pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self.check()
        while time.monotonic() < until:
            time.sleep(_SLICE_SECONDS)
            self.check()

    @contextmanager
    def heeding_signals(self) -> Iterator[None]:
        """A signal takes effect at the next pause, so that no launch is left without its id.

        A second one takes effect at once.
        """
        numbers = [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            numbers.append(signal.SIGHUP)
        previous = {number: signal.signal(number, self._cancel) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _cancel(self, *_: object) -> None:
        if self._cancelled_at is None:
            self._cancelled_at = time.monotonic()
        elif time.monotonic() - self._cancelled_at > _ECHO_SECONDS:
            raise KeyboardInterrupt
