from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import JsonValue

from tillproof.core.evidence.actions import Action
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.fields import Output
from tillproof.playground.grading import Grading


class PlaygroundStatus(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    EXPIRED = "expired"


class PlaygroundBrief(Output):
    id: UUID
    url: str
    """The playground's page."""
    status: PlaygroundStatus
    scenario: str
    scenario_version: int | None
    title: str
    rule: str
    attempt_id: UUID | None
    agent_id: UUID | None
    """Null under the default rulebook."""
    agent_name: str | None
    rulebook_version: int | None
    opened_by: str
    created_at: datetime
    ends_at: datetime
    """When its hour is over, or when it was closed."""
    seconds_left: int
    grade: Grading | None
    """The last one that was asked for."""


class PlaygroundAccess(Output):
    api_key: str
    api_base: str
    mcp_url: str
    first_turn: dict[str, JsonValue]
    """The body to post to an agent that speaks the native protocol."""


class PlaygroundOut(PlaygroundBrief):
    access: PlaygroundAccess | None
    """Null once it has ended, and without the `run` scope."""
    staged: StagedScenario
    """The starting data, faults, the customer's brief and the answer key."""
    actions: list[Action]
