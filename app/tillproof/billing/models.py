from uuid import UUID

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, Entity


class Plan(Base):
    __tablename__ = "plans"

    slug: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    runs_per_month: Mapped[int]
    conversations_per_run: Mapped[int]


class UsageEntry(Entity):
    """One line of the meter. The runtime role can add lines, but not change or remove them."""

    __tablename__ = "usage_entries"
    __table_args__ = (Index(None, "organisation_id", "created_at"),)

    # No foreign key: the meter outlives the runs that it counts.
    run_id: Mapped[UUID] = mapped_column(unique=True)
    runs: Mapped[int]
