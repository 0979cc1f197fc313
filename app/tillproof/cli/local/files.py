"""Private files, and locks that the kernel releases when their holders die."""

import fcntl
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path


def write_private(path: Path, text: str, *, replace: bool = True) -> None:
    """Write a 0600 file atomically. Without `replace`, an existing file wins."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        if replace:
            draft.replace(path)
        else:
            with suppress(FileExistsError):
                path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)


def try_lock(descriptor: int, *, wait_seconds: float = 0, shared: bool = False) -> bool:
    """Take a lock on an open file, and say whether that succeeded within `wait_seconds`."""
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        else:
            return True
