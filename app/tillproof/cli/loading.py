"""Makes the heavy imports cheaper, and safe to interrupt."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from tillproof.cli.local import stop_deferred

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


@contextmanager
def loading() -> Iterator[None]:
    """What imports create lives as long as the process, so the collector need never walk it.

    An interrupt waits until they are done. In the middle of one it may be swallowed by a
    callback, or come out as some other error.
    """
    gc.disable()
    try:
        with stop_deferred():
            yield
    finally:
        gc.freeze()
        # By default one request sets off several collections, which find next to nothing.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
