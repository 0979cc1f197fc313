"""Keeps a flood of unknown keys from using up the sandboxes' connections to the database.

An address cannot simply be shut out: a working agent may share it, and a call of theirs that was
refused would leave no action, and so change a verdict. Its keys are looked up in turn instead.
"""

import asyncio
import time
from collections import Counter

from tillproof.infra.rate_limits import network_of

UNKNOWN_KEYS_A_MINUTE = 300

Client = tuple[str, int] | None


class Strangers:
    """Counted in each process, since an agent would wait on a question to Redis."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self._misses: Counter[str] = Counter()
        self._until = 0.0

    def note_unknown_key(self, client: Client) -> None:
        if (now := time.monotonic()) >= self._until:
            self._misses, self._until = Counter(), now + 60
        self._misses[_network(client)] += 1

    def is_flooding(self, client: Client) -> bool:
        return (
            time.monotonic() < self._until
            and self._misses[_network(client)] >= UNKNOWN_KEYS_A_MINUTE
        )


def _network(client: Client) -> str:
    return network_of(client[0]) if client else "unknown"
