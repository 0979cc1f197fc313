from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, Document, Entity, TenantRow


class Limit(StrEnum):
    """Each names a column of `Plan`."""

    RUNS_PER_MONTH = "runs_per_month"
    CONVERSATIONS_PER_RUN = "conversations_per_run"
    CONCURRENCY = "concurrency"
    AGENTS = "agents"
    SEATS = "seats"
    DRAFTS_PER_MONTH = "drafts_per_month"
    RETENTION_DAYS = "retention_days"


class Feature(StrEnum):
    STRESS_TESTS = "stress_tests"
    RED_TEAM = "red_team"


class Plan(Base):
    __tablename__ = "plans"

    slug: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    runs_per_month: Mapped[int]
    conversations_per_run: Mapped[int]
    concurrency: Mapped[int]
    agents: Mapped[int]
    seats: Mapped[int]
    drafts_per_month: Mapped[int]
    retention_days: Mapped[int]
    features: Mapped[list[Feature]] = mapped_column(Document(list[Feature]))
    # What the plans table shows for a month. What is charged is the Stripe price.
    price_minor: Mapped[int | None]
    currency: Mapped[str]
    stripe_price_id: Mapped[str | None] = mapped_column(unique=True)
    is_public: Mapped[bool]


class LimitOverride(TenantRow):
    """Stands in for the plan's limit, whichever plan the organisation is on."""

    __tablename__ = "limit_overrides"
    __table_args__ = (PrimaryKeyConstraint("organisation_id", "name"),)

    name: Mapped[Limit]
    value: Mapped[int]


class UsageEntry(Entity):
    """One line of the meter. The runtime role can add lines, but not change or remove them."""

    __tablename__ = "usage_entries"
    __table_args__ = (Index(None, "organisation_id", "created_at"),)

    # No foreign key: the meter outlives the runs that it counts.
    run_id: Mapped[UUID] = mapped_column(unique=True)
    runs: Mapped[int]
