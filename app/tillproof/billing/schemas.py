from datetime import datetime
from uuid import UUID

from tillproof.billing.models import Feature, UsageReason
from tillproof.infra.fields import Output


class Limits(Output):
    runs_per_month: int
    conversations_per_run: int
    concurrency: int
    """Attempts at once, across the whole organisation."""
    agents: int
    seats: int
    drafts_per_month: int
    retention_days: int


class PlanOut(Output):
    slug: str
    name: str
    price_minor: int | None
    """For a month. Null if the operator has set none."""
    currency: str
    limits: Limits
    features: list[Feature]


class Allowance(Output):
    used: int
    limit: int
    resets_at: datetime


class Usage(Output):
    plan: str
    plan_name: str
    runs: Allowance
    """In this calendar month (UTC), less those that were given back."""
    conversations_per_run: int
    limits: Limits
    """The plan's, with any that the operator has set for this organisation in their place."""
    features: list[Feature]


class ModelUsage(Output):
    drafts: Allowance
    """The Architect's, in this calendar month (UTC), less those that failed."""
    gateway_tokens: Allowance | None
    """With those reserved for calls that are under way. Null if the operator has no gateway."""
    own_key_tokens: int
    """Spent this month with the organisation's own key, which has no limit here."""


class WholeUsage(ModelUsage, Usage):
    pass


class UsageEntryOut(Output):
    id: UUID
    created_at: datetime
    run_id: UUID
    runs: int
    """1 for a launch, and -1 for a run that was given back."""
    reason: UsageReason
    month: str
    """The month that it counts in, such as `2026-12`: always that of the run's launch."""
