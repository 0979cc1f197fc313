"""What an attempt needs of a sandbox, whatever stands behind it."""

from dataclasses import dataclass
from typing import Protocol

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.ledger import Ledger
from tillproof.core.faults import FaultKind
from tillproof.core.scenarios.staged import StagedScenario

KEY_PREFIX = "sk_test_"
MAX_CALLS = 500
"""A sandbox answers this many calls. An agent in a loop cannot fill the database."""


@dataclass(frozen=True)
class Capabilities:
    faults: frozenset[FaultKind]


@dataclass(frozen=True)
class Access:
    """How the agent reaches the sandbox."""

    api_base: str
    api_key: str

    @property
    def mcp_url(self) -> str:
        """Takes the same key, as a bearer token."""
        return f"{self.api_base}/mcp"


@dataclass(frozen=True)
class Activity:
    """What the agent has done so far, without the details."""

    provider_calls: int
    """Calls to Stripe's API, as opposed to the desk. On a fixed key, only those that name it."""
    writes: int
    handovers: int
    calls: int = 0
    """Of every kind."""
    live_key_seen: bool = False
    """Whether a call was refused for carrying a live Stripe key."""


@dataclass(frozen=True)
class Snapshot:
    first: Ledger
    latest: Ledger


class Sandbox(Protocol):
    capabilities: Capabilities

    def seed(self, scenario: StagedScenario) -> Access:
        """Create the account with the scenario's starting data and faults."""

    def activity(self) -> Activity: ...

    def close(self, *, quiet_seconds: float = 0, force: bool = False) -> float:
        """Refuse further calls once none has come for `quiet_seconds`, or now if forced.

        Returns 0 when it is closed, else the seconds after which to ask again.
        """

    def snapshot(self) -> Snapshot | None:
        """The ledger as seeded and as it stands, or None if there is no account to read."""

    def actions(self) -> list[Action]: ...
