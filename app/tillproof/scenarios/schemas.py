from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from tillproof.infra.fields import Input, Label, Output
from tillproof.scenarios.models import Origin, State

MAX_VERSION = 1_000_000


class FileFormat(StrEnum):
    YAML = "yaml"
    JSON = "json"


class ScenarioFilters(Input):
    state: State | None = None
    """Left out, all but the archived. `draft` includes approved ones that have a newer draft."""
    origin: Origin | None = None
    agent_id: UUID | None = None
    """Only those tied to this agent."""
    slug: Label | None = None


class Export(ScenarioFilters):
    format: FileFormat = FileFormat.YAML


class VersionRead(Input):
    """The version that a person had before them when they pressed a button."""

    version: int


class ScenarioOut(Output):
    id: UUID
    url: str
    """The scenario's page, where a person approves it."""
    slug: str
    title: str
    rule: str
    state: State
    has_draft: bool
    """Whether `version` is waiting for approval."""
    version: int
    """The draft if there is one, or else the approved version."""
    approved_version: int | None
    """The version that runs."""
    origin: Origin
    note: str | None
    agent_id: UUID | None
    """Whose rulebook it is checked under. Null for the default rulebook."""
    created_at: datetime
    definition: dict[str, Any]
    """`version`, in the scenario format."""
    warnings: list[str]
    """What may be a mistake in `version`, and does not keep it from running."""


class VersionOut(Output):
    version: int
    created_at: datetime
    saved_by: str
    approved_by: str | None
    approved_at: datetime | None
    definition: dict[str, Any]


class Imported(Output):
    created: list[ScenarioOut]
    changed: list[ScenarioOut]
    """Each has a new draft, or has gone back to its approved version."""
    unchanged: list[ScenarioOut]
