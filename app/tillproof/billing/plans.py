"""What an organisation's plan allows. Read afresh each time, so a change takes effect at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.models import Organisation
from tillproof.accounts.organisations import NoSuchOrganisation
from tillproof.billing.models import Feature, Limit, LimitOverride, Plan
from tillproof.core.documents import Mistake
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, ServiceError

FREE_PLAN = "free"
LIMIT_WORDS: Mapping[Limit, str] = {
    Limit.RUNS_PER_MONTH: "Runs a month",
    Limit.CONVERSATIONS_PER_RUN: "Conversations a run",
    Limit.CONCURRENCY: "Attempts at once",
    Limit.AGENTS: "Agents",
    Limit.SEATS: "Seats",
    Limit.DRAFTS_PER_MONTH: "Architect drafts a month",
    Limit.RETENTION_DAYS: "Days of history",
}
FEATURE_WORDS: Mapping[Feature, str] = {
    Feature.STRESS_TESTS: "Stress tests",
    Feature.RED_TEAM: "Red team",
}


class PlanLimitReached(ServiceError):
    code, status = "plan_limit_reached", 402


@dataclass(frozen=True)
class Terms:
    plan: Plan
    limits: Mapping[Limit, int]
    """The plan's, with the organisation's overrides in their place."""
    overridden: frozenset[Limit]


def all_plans(session: Session) -> Sequence[Plan]:
    """Smallest first."""
    return session.scalars(select(Plan).order_by(Plan.runs_per_month, Plan.slug)).all()


def public_plans(session: Session) -> list[Plan]:
    """Those that anyone may see and choose. Smallest first."""
    return [plan for plan in all_plans(session) if plan.is_public]


def visible_plans(session: Session) -> list[Plan]:
    """The public ones, and the organisation's own."""
    own = terms(session).plan
    return [plan for plan in all_plans(session) if plan.is_public or plan is own]


def require_plan(session: Session, slug: str) -> Plan:
    known = {plan.slug: plan for plan in all_plans(session)}
    if slug not in known:
        raise InvalidInput(Mistake("plan", f"Choose one of {', '.join(known)}"))
    return known[slug]


def terms(session: Session) -> Terms:
    organisation_id = tenant_of(session)
    plan = session.scalar(select(Plan).join(Organisation).filter_by(id=organisation_id))
    if plan is None:
        raise NoSuchOrganisation
    rows = session.scalars(select(LimitOverride).filter_by(organisation_id=organisation_id))
    overrides = {row.name: row.value for row in rows}
    limits = {limit: getattr(plan, limit) for limit in Limit} | overrides
    return Terms(plan, limits, frozenset(overrides))


def lock_limits(session: Session) -> Organisation:
    """Make whatever counts against the organisation's limits take turns, until the commit."""
    query = select(Organisation).filter_by(id=tenant_of(session)).with_for_update(key_share=True)
    if organisation := session.scalar(query.execution_options(populate_existing=True)):
        return organisation
    raise NoSuchOrganisation


def require_room(session: Session, limit: Limit, *, used: int) -> None:
    """Raise unless one more agent or seat fits. Count `used` after `lock_limits`."""
    now = terms(session)
    if used >= now.limits[limit]:
        raise PlanLimitReached(
            f"The {now.plan.name} plan's limit on {limit} is {now.limits[limit]}, and this "
            f"organisation has {used}. Remove one, or move to a larger plan."
        )


def assign(session: Session, slug: str) -> None:
    """Move the organisation to a plan. What it has beyond the new limits stays."""
    plan, organisation = require_plan(session, slug), lock_limits(session)
    if organisation.plan_slug != slug:
        audit.record(session, "plan.changed", plan.name, before=organisation.plan_slug, after=slug)
        organisation.plan_slug = slug
