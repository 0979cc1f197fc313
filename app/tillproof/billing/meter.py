"""The meter: a ledger of runs, enforced in the transaction that creates each one."""

import math
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from tillproof.accounts import organisations
from tillproof.billing import alerts, plans
from tillproof.billing.models import Limit, UsageEntry, UsageReason
from tillproof.billing.schemas import Allowance, Limits, Usage, UsageEntryOut
from tillproof.core.periods import add_months
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.paging import Page, Paging, newest_first

__all__ = [
    "GIVE_BACKS_PER_DAY",
    "Allowance",
    "RunLimitReached",
    "RunTooLarge",
    "Usage",
    "count_run",
    "entries",
    "give_back",
    "usage",
    "was_given_back",
]

GIVE_BACKS_PER_DAY = 20
_CAPPED = (UsageReason.PROBE_FAILED, UsageReason.STOPPED_EARLY)
# Not `lock_limits`: a finishing run is locked already, and must not queue behind launches.
_TAKE_TURNS = text("SELECT pg_advisory_xact_lock(hashtext('tillproof.give_back'), hashtext(:id))")


class RunLimitReached(ServiceError):
    code, status = "run_limit_reached", 402

    def __init__(self, now: Usage) -> None:
        super().__init__(
            f"All {now.runs.limit} runs of the {now.plan_name} plan are used for this month. "
            f"The count resets on {now.runs.resets_at:%Y-%m-%d} at 00:00 UTC."
        )
        wait = now.runs.resets_at - datetime.now(UTC)
        self.headers = {"Retry-After": str(max(1, math.ceil(wait.total_seconds())))}


class RunTooLarge(ServiceError):
    code, status = "run_too_large", 402


def usage(session: Session) -> Usage:
    terms, month = plans.terms(session), _today().replace(day=1)
    used = session.scalar(
        select(func.sum(UsageEntry.runs)).where(
            UsageEntry.organisation_id == tenant_of(session),
            UsageEntry.created_at >= month,
            UsageEntry.launched_at.is_(None) | (UsageEntry.launched_at >= month),
        )
    )
    return Usage(
        plan=terms.plan.slug,
        plan_name=terms.plan.name,
        runs=Allowance(
            used=used or 0, limit=terms.limits[Limit.RUNS_PER_MONTH], resets_at=add_months(month, 1)
        ),
        conversations_per_run=terms.limits[Limit.CONVERSATIONS_PER_RUN],
        limits=Limits.model_validate(terms.limits),
        features=terms.plan.features,
    )


def count_run(session: Session, run_id: UUID, *, conversations: int) -> None:
    """Put a run on the meter, or raise if the plan has no room for it."""
    # Asked again under the lock: a suspension stops only the runs that were committed before it.
    organisations.require_active(plans.lock_limits(session))
    now = usage(session)
    if conversations > now.conversations_per_run:
        raise RunTooLarge(
            f"This run needs {conversations} conversations, and the {now.plan_name} plan allows "
            f"{now.conversations_per_run} a run. Choose fewer scenarios or attempts."
        )
    if now.runs.used >= now.runs.limit:
        raise RunLimitReached(now)
    session.add(UsageEntry(organisation_id=tenant_of(session), run_id=run_id, runs=1))
    now.runs.used += 1
    alerts.warn_if_due(session, now)


def give_back(session: Session, run_id: UUID, reason: UsageReason) -> None:
    """Take a run off its month's count, unless that has been done or the day's cap is reached."""
    organisation_id = tenant_of(session)
    session.execute(_TAKE_TURNS, {"id": str(organisation_id)})
    lines = _lines_of(session, run_id)
    if len(lines) != 1 or (reason in _CAPPED and _capped_today(session) >= GIVE_BACKS_PER_DAY):
        return
    session.add(
        UsageEntry(
            organisation_id=organisation_id,
            run_id=run_id,
            runs=-1,
            reason=reason,
            launched_at=lines[0].created_at,
        )
    )


def was_given_back(session: Session, run_id: UUID) -> bool:
    return any(line.runs < 0 for line in _lines_of(session, run_id))


def entries(session: Session, paging: Paging) -> Page[UsageEntryOut]:
    lines, cursor = newest_first(session, UsageEntry, select(UsageEntry), paging)
    return Page(data=[UsageEntryOut.model_validate(line) for line in lines], next_cursor=cursor)


def _today() -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _lines_of(session: Session, run_id: UUID) -> list[UsageEntry]:
    query = select(UsageEntry).filter_by(organisation_id=tenant_of(session), run_id=run_id)
    return list(session.scalars(query))


def _capped_today(session: Session) -> int:
    return session.scalars(
        select(func.count()).where(
            UsageEntry.organisation_id == tenant_of(session),
            UsageEntry.created_at >= _today(),
            UsageEntry.reason.in_(_CAPPED),
        )
    ).one()
