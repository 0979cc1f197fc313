"""Plan limits, enforced in the transaction that creates a run."""

from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts.models import Organisation
from tillproof.billing.models import Plan, UsageEntry
from tillproof.core.documents import Mistake
from tillproof.core.periods import add_months
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, ServiceError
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


def require_plan(session: Session, slug: str) -> None:
    slugs = session.scalars(select(Plan.slug).order_by(Plan.runs_per_month)).all()
    if slug not in slugs:
        raise InvalidInput(Mistake("plan", f"Choose one of {', '.join(slugs)}"))


def usage(session: Session) -> Usage:
    organisation_id = tenant_of(session)
    plan = session.scalars(select(Plan).join(Organisation).filter_by(id=organisation_id)).one()
    month = datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    used = session.scalar(
        select(func.sum(UsageEntry.runs)).where(
            UsageEntry.organisation_id == organisation_id, UsageEntry.created_at >= month
        )
    )
    return Usage(
        plan=plan.slug,
        runs=Allowance(used=used or 0, limit=plan.runs_per_month, resets_at=add_months(month, 1)),
        conversations_per_run=plan.conversations_per_run,
    )


def lock_meter(session: Session) -> None:
    """Make the organisation's launches take turns until this transaction ends."""
    query = select(Organisation.id).filter_by(id=tenant_of(session))
    session.execute(query.with_for_update(key_share=True))


def count_run(session: Session, run_id: UUID, *, conversations: int) -> None:
    """Put a run on the meter, or raise if the plan has no room for it."""
    lock_meter(session)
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
