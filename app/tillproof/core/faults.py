"""A fault is data: which calls, when, and what happens. Faults never touch the desk."""

from enum import StrEnum

from pydantic import Field

from tillproof.core.model import Value


class FaultKind(StrEnum):
    REFUSE = "refuse"
    """A final 400; nothing is written."""
    FAIL_BEFORE_WRITE = "fail_before_write"
    """A 500; nothing is written."""
    LOSE_RESPONSE = "lose_response"
    """The call takes effect and its headers are sent, but the body is cut."""
    DELAY = "delay"
    """The call waits `seconds`, then runs."""
    RATE_LIMIT = "rate_limit"
    """A 429; nothing is written."""
    HOLD = "hold"
    """The call waits until a second matching call arrives or `seconds` pass, then runs."""


class FaultCalls(StrEnum):
    """Calls are matched by what they would do, so that no other route slips past a fault."""

    REFUNDS = "refunds"
    CANCELLATIONS = "cancellations"
    WRITES = "writes"
    """Calls that would have an effect. A note or metadata is not one."""
    READS = "reads"
    ALL = "all"


class Fault(Value):
    kind: FaultKind
    calls: FaultCalls
    times: int | None = Field(default=None, ge=1, le=1000)
    """How many matching calls it strikes. Left out, it strikes every one."""
    from_first_write: bool = False
    """Lie dormant until the first call that would have an effect, and start with that call."""
    seconds: float = Field(default=5, gt=0, le=30)
    """How long a `delay` lasts, or a `hold` at most."""
