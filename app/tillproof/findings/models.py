from datetime import datetime
from uuid import UUID

from sqlalchemy import PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.scenarios.labels import Persona
from tillproof.infra.tables import Document, TenantRow, belongs_to


class ReportNotes(TenantRow):
    """What people have added to a report. All else is worked out from the evidence when read."""

    __tablename__ = "report_notes"
    __table_args__ = (PrimaryKeyConstraint("run_id"), belongs_to("runs", "run_id"))

    run_id: Mapped[UUID]
    mix: Mapped[dict[Persona, float] | None] = mapped_column(Document(dict[Persona, float]))
    monthly_conversations: Mapped[int | None]
    reviewed_by: Mapped[str | None]
    reviewed_at: Mapped[datetime | None]
