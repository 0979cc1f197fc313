from datetime import UTC, datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, Index, PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, CreatedAt, Document, Entity, TenantRow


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


class UsageReason(StrEnum):
    LAUNCHED = "launched"
    PROBE_FAILED = "probe_failed"
    STOPPED_EARLY = "stopped_early"
    SERVICE_FAULT = "service_fault"


class UsageEntry(Entity):
    """One line of the meter. The runtime role can add lines, but not change or remove them."""

    __tablename__ = "usage_entries"
    __table_args__ = (
        Index(None, "organisation_id", "created_at"),
        # A run is counted once, with 1, and given back at most once, with -1.
        UniqueConstraint("run_id", "runs"),
    )

    # No foreign key: the meter outlives the runs that it counts.
    run_id: Mapped[UUID]
    runs: Mapped[int]
    reason: Mapped[UsageReason] = mapped_column(server_default=UsageReason.LAUNCHED.value)
    # Only on a give-back, which belongs to the month in which its run was launched.
    launched_at: Mapped[datetime | None]

    @property
    def month(self) -> str:
        return f"{(self.launched_at or self.created_at).astimezone(UTC):%Y-%m}"


class UsageWarning(TenantRow):
    """A warning that has been given, so that it is not given again."""

    __tablename__ = "usage_warnings"
    __table_args__ = (PrimaryKeyConstraint("organisation_id", "month", "run_limit", "percent"),)

    month: Mapped[datetime]
    run_limit: Mapped[int]
    percent: Mapped[int]


class CountedDraft(TenantRow):
    """One of the month's Architect drafts."""

    __tablename__ = "counted_drafts"
    __table_args__ = (Index(None, "organisation_id", "created_at"),)

    # No foreign key: the meter outlives the drafts that it counts.
    draft_id: Mapped[UUID] = mapped_column(primary_key=True)
    created_at: Mapped[CreatedAt]
    given_back: Mapped[bool] = mapped_column(server_default="false")


class ModelCall(Entity):
    """One request to a model, in tokens. Until it is settled, it counts as all that it reserved."""

    __tablename__ = "model_calls"
    __table_args__ = (Index(None, "organisation_id", "created_at"),)

    purpose: Mapped[str]
    through_gateway: Mapped[bool]
    reserved: Mapped[int]
    spent: Mapped[int | None]


class Standing(StrEnum):
    """What a subscription's status in Stripe comes to."""

    NONE = "none"
    PAID = "paid"
    PAST_DUE = "past_due"
    UNPAID = "unpaid"


class BillingAccount(TenantRow):
    """An organisation's Stripe customer, and its subscription as last fetched."""

    __tablename__ = "billing_accounts"
    __table_args__ = (PrimaryKeyConstraint("organisation_id"),)

    customer_id: Mapped[str] = mapped_column(unique=True)
    subscription_id: Mapped[str | None]
    standing: Mapped[Standing] = mapped_column(server_default=Standing.NONE.value)
    # The plan that the subscription is for. Staff may have put the organisation on another.
    plan_slug: Mapped[str | None] = mapped_column(ForeignKey("plans.slug"))
    renews_at: Mapped[datetime | None]
    ends_at: Mapped[datetime | None]
    # Fetches are numbered as they begin, so that a slow one cannot undo a later one.
    fetches_begun: Mapped[int] = mapped_column(server_default="0")
    fetch_applied: Mapped[int] = mapped_column(server_default="0")


class StripeEvent(TenantRow):
    """An event that has been dealt with."""

    __tablename__ = "stripe_events"

    id: Mapped[str] = mapped_column(primary_key=True)
    type: Mapped[str]
    created_at: Mapped[CreatedAt]
