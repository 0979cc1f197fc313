from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.architect.results import Plan, Reading, Writing
from tillproof.infra.tables import Document, Entity, belongs_to


class DraftStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    READY = "ready"
    ADOPTED = "adopted"
    FAILED = "failed"


class Draft(Entity):
    """One job of the Architect's. Each step is stored as it ends, so none is paid for twice."""

    __tablename__ = "drafts"
    __table_args__ = (
        belongs_to("agents", "agent_id"),
        Index(None, "organisation_id", "created_at"),
        Index("drafts_owed_idx", "created_at", postgresql_where=text("finished_at IS NULL")),
    )

    agent_id: Mapped[UUID]
    name: Mapped[str]
    policy: Mapped[str]
    warning: Mapped[str | None]
    created_by: Mapped[str]
    status: Mapped[DraftStatus] = mapped_column(default=DraftStatus.QUEUED)
    reading: Mapped[Reading | None] = mapped_column(Document(Reading))
    writing: Mapped[Writing] = mapped_column(Document(Writing), default=Writing())
    plan: Mapped[Plan | None] = mapped_column(Document(Plan))
    failure: Mapped[str | None]
    finished_at: Mapped[datetime | None]
    # No foreign key: the suite may be deleted, and is then made again.
    suite_id: Mapped[UUID | None]
    claims: Mapped[int] = mapped_column(default=0)
    lease_token: Mapped[UUID | None]
    lease_expires_at: Mapped[datetime | None]
