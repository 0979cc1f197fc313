"""Everything that a sandbox remembers between calls, and its stored form."""

from datetime import UTC, datetime

from pydantic import Field, ValidationError

from tillproof.core.faults import Fault, FaultKind
from tillproof.core.twin.account import Account
from tillproof.core.twin.records import Stored
from tillproof.core.twin.upgrading import upgraded

_GRACE_SECONDS = 1
"""How long a paused request may be overdue before its process is taken for dead."""


class SavedReply(Stored):
    """The answer to the first call made under an idempotency key."""

    request_id: str
    fingerprint: str
    status: int
    packed_body: str
    cut_until: float | None = None


class ArmedFault(Stored):
    fault: Fault
    struck: int = 0
    woken: bool = False


class Waiter(Stored):
    """A request that is delayed or held."""

    fault_index: int
    until: float
    key: str | None = None
    fingerprint: str
    overlapped: bool = False

    @property
    def expires(self) -> float:
        return self.until + _GRACE_SECONDS


class State(Stored):
    account: Account
    faults: list[ArmedFault] = Field(default_factory=list)
    saved: dict[str, SavedReply] = Field(default_factory=dict)
    """By idempotency key."""
    waiters: dict[str, Waiter] = Field(default_factory=dict)
    """By request id. An expired one blocks nothing, but stays so that it never pauses twice."""

    @classmethod
    def load(cls, stored: bytes) -> "State":
        try:
            return cls.model_validate_json(stored)
        except ValidationError:
            return cls.model_validate(upgraded(stored))

    def dump(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()

    def live_waiters(self, now: datetime) -> list[Waiter]:
        return [waiter for waiter in self.waiters.values() if waiter.expires > now.timestamp()]

    def busy_until(self, now: datetime) -> datetime | None:
        expiries = [waiter.expires for waiter in self.live_waiters(now)]
        return datetime.fromtimestamp(max(expiries), UTC) if expiries else None

    def kind_of(self, waiter: Waiter) -> FaultKind:
        return self.faults[waiter.fault_index].fault.kind
