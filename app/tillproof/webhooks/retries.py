"""When a failed delivery is tried again."""

import random
from datetime import datetime, timedelta

from tillproof.infra.headers import seconds_until

WAITS = (
    *(timedelta(seconds=seconds) for seconds in (5, 15, 60)),
    *(timedelta(minutes=minutes) for minutes in (5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
_JITTER = 0.1
_MAX_RETRY_AFTER_SECONDS = 3600


def wait_after(failures: int, *, at_least: timedelta | None = None) -> timedelta | None:
    """How long to wait after so many failures in a row. None means give up."""
    if failures > len(WAITS):
        return None
    wait = WAITS[failures - 1] * random.uniform(1 - _JITTER, 1 + _JITTER)  # noqa: S311
    return max(wait, at_least or wait)


def read_retry_after(header: str, now: datetime) -> timedelta | None:
    """A Retry-After in seconds or as a date, up to an hour. None if it asks for no wait."""
    is_number = header.isascii() and header.isdigit()
    seconds = float(header) if is_number else seconds_until(header, now) or 0
    return timedelta(seconds=min(seconds, _MAX_RETRY_AFTER_SECONDS)) if seconds > 0 else None
