"""Threads for work that may never end. Starting one costs more than a turn, so they are reused."""

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

_IDLE_SECONDS = 10

_Inbox = SimpleQueue[Callable[[], None]]
_idle: list[_Inbox] = []
_lock = threading.Lock()
os.register_at_fork(after_in_child=_idle.clear)


def start(work: Callable[[], None]) -> None:
    """Begin it now, however many threads are busy. The process does not wait for it to exit."""
    with _lock:
        inbox = _idle.pop() if _idle else None
    if inbox is None:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="aside", daemon=True).start()
    inbox.put(work)


def _serve(inbox: _Inbox) -> None:
    work: Callable[[], None] | None = inbox.get()
    while work:
        work()
        # Nothing that the work refers to is kept while idle.
        del work
        work = _next(inbox)


def _next(inbox: _Inbox) -> Callable[[], None] | None:
    with _lock:
        _idle.append(inbox)
    try:
        return inbox.get(timeout=_IDLE_SECONDS)
    except Empty:
        with _lock:
            if inbox in _idle:
                _idle.remove(inbox)
                return None
        # It was chosen just as it gave up.
        return inbox.get()
