from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.scenarios.format import Scenario
from tillproof.infra.tables import CreatedAt, Document, Entity, TenantRow, belongs_to


class State(StrEnum):
    DRAFT = "draft"
    APPROVED = "approved"
    ARCHIVED = "archived"


class Origin(StrEnum):
    WRITTEN = "written"
    TEMPLATE = "template"
    ATTEMPT = "attempt"
    INCIDENT = "incident"
    IMPORT = "import"
    ARCHITECT = "architect"


class OwnScenario(Entity):
    """A slug and its versions. It is archived rather than deleted, so the slug is never reused."""

    __tablename__ = "scenarios"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        UniqueConstraint("organisation_id", "slug"),
        belongs_to("agents", "agent_id"),
    )

    slug: Mapped[str]
    # Whose rulebook it is checked and previewed under. It can run against any agent.
    agent_id: Mapped[UUID | None]
    origin: Mapped[Origin]
    note: Mapped[str | None]
    # The one that an edit starts from: the draft if there is one, or else the approved version.
    version: Mapped[int]
    approved_version: Mapped[int | None]
    archived_at: Mapped[datetime | None]

    @property
    def state(self) -> State:
        if self.archived_at:
            return State.ARCHIVED
        return State.APPROVED if self.approved_version else State.DRAFT

    @property
    def has_draft(self) -> bool:
        return not self.archived_at and self.version != self.approved_version


class ScenarioVersion(TenantRow):
    __tablename__ = "scenario_versions"
    __table_args__ = (
        PrimaryKeyConstraint("scenario_id", "version"),
        belongs_to("scenarios", "scenario_id"),
    )

    scenario_id: Mapped[UUID]
    version: Mapped[int]
    created_at: Mapped[CreatedAt]
    definition: Mapped[Scenario] = mapped_column(Document(Scenario))
    # The YAML as it was typed, for the sake of its comments.
    source: Mapped[str | None]
    saved_by: Mapped[str]
    approved_by: Mapped[str | None]
    approved_at: Mapped[datetime | None]
