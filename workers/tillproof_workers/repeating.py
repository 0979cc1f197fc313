import logging
import math
import threading
import time
from collections.abc import Callable

import psycopg
from sqlalchemy.exc import OperationalError

_WARN_EVERY_SECONDS = 30

log = logging.getLogger(__name__)


def repeat(
    chore: Callable[[], None], every_seconds: float, stop: threading.Event | None = None
) -> None:
    """Call `chore` until `stop` is set. A failure is logged, and the next round goes ahead."""
    stop = stop or threading.Event()
    quiet_until = -math.inf
    while not stop.is_set():
        try:
            chore()
        except (OperationalError, psycopg.OperationalError) as error:
            if time.monotonic() >= quiet_until:
                quiet_until = time.monotonic() + _WARN_EVERY_SECONDS
                log.warning("The database is not available: %s", getattr(error, "orig", error))
        except Exception:
            log.exception("A periodic chore failed")
        stop.wait(every_seconds)


def start_repeating(
    chore: Callable[[], None], every_seconds: float, stop: threading.Event | None = None
) -> threading.Thread:
    thread = threading.Thread(target=repeat, args=(chore, every_seconds, stop), daemon=True)
    thread.start()
    return thread
