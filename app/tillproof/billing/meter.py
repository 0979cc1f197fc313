"""The meter, enforced in the transaction that creates a run."""

from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from tillproof.billing import plans
from tillproof.billing.models import Limit, UsageEntry
from tillproof.core.periods import add_months
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.fields import Output


class RunLimitReached(ServiceError):
    code, status = "run_limit_reached", 402


class RunTooLarge(ServiceError):
    code, status = "run_too_large", 402


class Allowance(Output):
    used: int
    limit: int
    resets_at: datetime


class Usage(Output):
    plan: str
    runs: Allowance
    """In this calendar month (UTC)."""
    conversations_per_run: int


def usage(session: Session) -> Usage:
    organisation_id = tenant_of(session)
    terms = plans.terms(session)
    month = datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    used = session.scalar(
        select(func.sum(UsageEntry.runs)).where(
            UsageEntry.organisation_id == organisation_id, UsageEntry.created_at >= month
        )
    )
    return Usage(
        plan=terms.plan.slug,
        runs=Allowance(
            used=used or 0, limit=terms.limits[Limit.RUNS_PER_MONTH], resets_at=add_months(month, 1)
        ),
        conversations_per_run=terms.limits[Limit.CONVERSATIONS_PER_RUN],
    )


def count_run(session: Session, run_id: UUID, *, conversations: int) -> None:
    """Put a run on the meter, or raise if the plan has no room for it."""
    plans.lock_limits(session)
    now = usage(session)
    if conversations > now.conversations_per_run:
        raise RunTooLarge(
            f"This run needs {conversations} conversations, and the {now.plan} plan allows "
            f"{now.conversations_per_run} a run. Choose fewer scenarios or attempts."
        )
    if now.runs.used >= now.runs.limit:
        raise RunLimitReached(
            f"All {now.runs.limit} runs of the {now.plan} plan are used for this month. "
            f"The count resets on {now.runs.resets_at:%Y-%m-%d} at 00:00 UTC."
        )
    session.add(UsageEntry(organisation_id=tenant_of(session), run_id=run_id, runs=1))


def was_given_back(session: Session, run_id: UUID) -> bool:
    lines = exists().where(UsageEntry.organisation_id == tenant_of(session))
    return bool(
        session.scalar(select(lines.where(UsageEntry.run_id == run_id, UsageEntry.runs < 0)))
    )
