"""How the launcher itself answers requests to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn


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
def stop_deferred() -> Iterator[None]:
    """A request to stop takes effect only when the block ends, as `KeyboardInterrupt`."""
    asked = threading.Event()
    with on_stop_signal(asked.set):
        yield
    if asked.is_set():
        _interrupt()


def _interrupt() -> NoReturn:
    raise KeyboardInterrupt
