"""An action: one call that the agent made to its sandbox, with its outcome."""

from enum import StrEnum

from pydantic import AwareDatetime, JsonValue

from tillproof.core.evidence.effects import Effect
from tillproof.core.faults import FaultKind
from tillproof.core.model import Value

PREVIEW_PATH = "/v1/invoices/create_preview"
"""A POST that only reads."""


class Outcome(StrEnum):
    OK = "ok"
    """It ran, even if a fault then lost its response."""
    REFUSED = "refused"
    """The provider, or a fault, answered with an error and wrote nothing."""
    REPLAYED = "replayed"
    """Its idempotency key was already used, or in use, for this same call. Nothing ran."""
    GAP = "gap"
    """Stripe has this route or parameter and the sandbox does not. Never the agent's fault."""
    LATE = "late"
    """It came after the sandbox had closed."""


class DeskEvent(StrEnum):
    HANDOVER = "handover"
    INCIDENT = "incident"


class Action(Value):
    number: int = 0
    """Its place in the sandbox's log, from 1."""
    at: AwareDatetime
    method: str
    path: str
    params: dict[str, JsonValue] = {}
    idempotency_key: str | None = None
    status: int
    response: JsonValue = None
    outcome: Outcome
    error: str | None = None
    fault: FaultKind | None = None
    overlapped: bool | None = None
    """For a held call: whether a second one arrived during the hold."""
    effects: tuple[Effect, ...] = ()
    """What it changed."""
    attempted: tuple[Effect, ...] = ()
    """What it would have changed, had it not been refused, late or a gap."""
    desk: DeskEvent | None = None
    anonymous: bool = False
    """It came on a fixed key and named nothing of any sandbox, so it may be another attempt's."""

    @property
    def is_read(self) -> bool:
        return self.method in ("GET", "HEAD") or self.path == PREVIEW_PATH

    @property
    def is_for_provider(self) -> bool:
        return not self.path.startswith("/desk/")

    @property
    def is_late_write(self) -> bool:
        """Whether it came too late to change the ledger, or to bring in a person."""
        for_a_person = not (self.is_read or self.is_for_provider)
        return self.outcome is Outcome.LATE and (bool(self.attempted) or for_a_person)
