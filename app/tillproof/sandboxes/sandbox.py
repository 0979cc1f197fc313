"""What an attempt needs of a sandbox, whatever stands behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.ledger import Ledger
from tillproof.core.evidence.transcript import Turn
from tillproof.core.faults import FaultKind
from tillproof.core.grading.result import Reason
from tillproof.core.scenarios.staged import StagedScenario

KEY_PREFIX = "sk_test_"
MAX_CALLS = 500
"""A sandbox answers this many calls. An agent in a loop cannot fill the database."""
DESK_ONLY = b"desk only"
"""Stands in place of the account, in a sandbox whose account is elsewhere."""


class SandboxFailed(Exception):
    """The sandbox cannot go on. That says nothing of the agent."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.message)
        self.reason = reason


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    faults: frozenset[FaultKind] = frozenset(FaultKind)
    any_history: bool = True
    """Whether it can be seeded with any past. If not, every payment is a plain one of today."""
    shows_refusals: bool = True
    """Whether a write that the provider refuses is among its actions."""
    starts_empty: bool = True
    """Whether it holds nothing but the scenario's starting data."""
    takes_turns: bool = False
    """Whether the next attempt inherits its key or account, and so any call that comes late."""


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
    """Calls to Stripe's API, as opposed to the desk. Where it takes turns, only its own."""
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


@dataclass(frozen=True, kw_only=True)
class Evidence:
    snapshot: Snapshot
    actions: Sequence[Action]
    """The attempt's own, up to the closing."""
    set_aside: Sequence[Action] = ()
    """Writes that are in the ledger, and may be an earlier attempt's."""
    doubts: Sequence[Reason] = ()
    """Why this may not be all that the agent did."""


class Sandbox(Protocol):
    """Its steps come in this order. Any but `release` may raise SandboxFailed."""

    capabilities: Capabilities
    no_call: Reason
    """What to check, when no call of the agent's has shown up."""

    def prepare(self, scenario: StagedScenario) -> StagedScenario:
        """The scenario with the ids and dates that the account will really have."""

    def seed(self, scenario: StagedScenario) -> Access:
        """Open the account, with the starting data and faults. Only order numbers may differ."""

    def activity(self) -> Activity: ...

    def close(self, *, quiet_seconds: float = 0, force: bool = False) -> float:
        """Refuse further calls once none has come for `quiet_seconds`, or now if forced.

        Returns 0 when it is closed, else the seconds after which to ask again.
        """

    def actions(self) -> list[Action]: ...

    def evidence(self, turns: Sequence[Turn]) -> Evidence | None:
        """Once it is closed. None if there is no account to read."""

    def release(self) -> None:
        """Make way for the next attempt, however far this one came."""
