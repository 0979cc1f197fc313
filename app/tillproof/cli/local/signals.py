"""How the launcher itself answers requests to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn

from tillproof.cli.local.errors import LaunchError


def stop_on_signals() -> AbstractContextManager[None]:
    """Within the block, SIGTERM and SIGHUP raise `KeyboardInterrupt`, as Ctrl-C does."""
    return on_stop_signal(_interrupt)


@contextmanager
def on_stop_signal(action: Callable[[], None]) -> Iterator[None]:
    """Within the block, SIGINT, SIGTERM and SIGHUP call `action`.

    SIGHUP stays ignored under `nohup`. Only the main thread receives signals, so in any other
    this does nothing.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, lambda *_: action()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def time_limit(seconds: float, *, message: str) -> Iterator[None]:
    """Raise `LaunchError` in the main thread, wherever it waits, if the block takes longer."""

    def expire(*_: object) -> NoReturn:
        raise _Expired

    previous = signal.signal(signal.SIGALRM, expire)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    except _Expired:
        raise LaunchError(message) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


class _Expired(KeyboardInterrupt):
    """Libraries let an interrupt through, and psycopg cancels its query for one."""


def _interrupt() -> NoReturn:
    raise KeyboardInterrupt
