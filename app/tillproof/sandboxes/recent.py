"""The sandboxes that this process has just served, which saves loading one for its next call.

What is remembered may be out of date, so it counts only once a commit has found it unchanged.
"""

import time
from dataclasses import replace

from tillproof.sandboxes.sandbox import MAX_CALLS
from tillproof.sandboxes.store import Loaded

# After a long pause a connection may be gone without a sign, and only a load can be tried again.
_KEPT_SECONDS = 30
_MOST = 500
_MOST_STATE_BYTES = 50_000


class Recent:
    def __init__(self) -> None:
        self._by_key_hash: dict[bytes, tuple[Loaded, float]] = {}

    def take(self, key_hash: bytes) -> Loaded | None:
        loaded, until = self._by_key_hash.pop(key_hash, (None, 0))
        return loaded if time.monotonic() < until else None

    def keep(self, key_hash: bytes, committed: Loaded, *, state: bytes | None) -> None:
        """After an action has been committed on it, with `state` if that changed."""
        now = replace(
            committed,
            version=committed.version + (state is not None),
            state=state or committed.state,
            calls=committed.calls + 1,
        )
        # Each of these may have a call refused without any commit.
        if now.closed or now.expires or now.calls >= MAX_CALLS:
            return
        if len(now.state or b"") <= _MOST_STATE_BYTES:
            self._by_key_hash[key_hash] = now, time.monotonic() + _KEPT_SECONDS
        if len(self._by_key_hash) > _MOST:
            del self._by_key_hash[next(iter(self._by_key_hash))]
