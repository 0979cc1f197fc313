"""What staff see of organisations, and what they can do to one.

Each change goes into the staff log and into the organisation's own audit log.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import delete, func, select, text
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.models import Organisation
from tillproof.accounts.organisations import NoSuchOrganisation, current, owner_emails
from tillproof.admin import log
from tillproof.admin.plans import PlanFields
from tillproof.billing import meter, plans
from tillproof.billing.models import Limit, LimitOverride
from tillproof.infra.database import actor_of, shared_session, tenant_of, tenant_session
from tillproof.infra.fields import Input, Label
from tillproof.runs import service as runs
from tillproof.runs.models import Run

_PAGE_SIZE = 25
_FIND = text("SELECT * FROM cross_tenant.find_organisations(:words, :plan, :cursor, :most)")


class Search(Input):
    words: Label | None = None
    """Part of a name or of a member's address, or a whole id."""
    plan: Label | None = None
    cursor: UUID | None = None


@dataclass(frozen=True)
class Summary:
    organisation: Organisation
    terms: plans.Terms
    usage: meter.Usage
    owners: Sequence[str]


def session_for(organisation_id: UUID, staff_email: str) -> AbstractContextManager[Session]:
    return tenant_session(organisation_id, actor=f"{staff_email} (staff)")


def find(search: Search) -> tuple[list[Summary], UUID | None]:
    """One page, newest first, and the next page's cursor."""
    with shared_session() as session:
        ids = session.scalars(_FIND, {**dict(search), "most": _PAGE_SIZE + 1}).all()
    found = []
    for organisation_id in ids[:_PAGE_SIZE]:
        with suppress(NoSuchOrganisation), tenant_session(organisation_id) as session:
            found.append(summary(session))
    return found, ids[_PAGE_SIZE - 1] if len(ids) > _PAGE_SIZE else None


def summary(session: Session) -> Summary:
    return Summary(
        current(session), plans.terms(session), meter.usage(session), owner_emails(session)
    )


def assign_plan(session: Session, slug: str) -> None:
    before = plans.lock_limits(session).plan_slug
    plans.assign(session, slug)
    if slug != before:
        _log(session, "plan.assigned", before=before, after=slug)


def override_limits(session: Session, wanted: Mapping[Limit, str]) -> None:
    """Make `wanted` the organisation's overrides. Each must be what a plan itself could have."""
    plans.lock_limits(session)
    terms = plans.terms(session)
    as_a_plan = dict(PlanFields.model_validate(terms.plan, from_attributes=True))
    checked = PlanFields.model_validate(as_a_plan | {it.value: wanted[it] for it in wanted})
    for limit in Limit:
        before = terms.limits[limit] if limit in terms.overridden else None
        after = getattr(checked, limit) if limit in wanted else None
        if after == before:
            continue
        own = {"organisation_id": tenant_of(session), "name": limit}
        session.execute(delete(LimitOverride).filter_by(**own))
        if after is not None:
            session.add(LimitOverride(**own, value=after))
        action = "limit.restored" if after is None else "limit.overridden"
        change = {"before": terms.limits[limit], "after": getattr(checked, limit)}
        audit.record(session, action, plans.LIMIT_WORDS[limit], **change)
        _log(session, action, limit=limit, **change)


def suspend(session: Session, *, reason: str) -> None:
    """The reason is for staff alone. Call `stop_runs` after committing."""
    organisation = plans.lock_limits(session)
    if organisation.suspended_at is None:
        organisation.suspended_at = func.now()
        audit.record(session, "organisation.suspended", organisation.name)
        _log(session, "organisation.suspended", reason=reason)


def stop_runs(organisation_id: UUID, staff_email: str) -> int:
    """Each in its own transaction, since a run is locked before its organisation elsewhere."""
    with tenant_session(organisation_id) as session:
        run_ids = session.scalars(select(Run.id).filter_by(finished_at=None)).all()
    for run_id in run_ids:
        with session_for(organisation_id, staff_email) as session:
            runs.stop(session, run_id)
    return len(run_ids)


def resume(session: Session) -> None:
    organisation = plans.lock_limits(session)
    if organisation.suspended_at is not None:
        organisation.suspended_at = None
        audit.record(session, "organisation.resumed", organisation.name)
        _log(session, "organisation.resumed")


def _log(session: Session, action: str, **details: object) -> None:
    organisation = current(session)
    log.record(session, actor_of(session), action, organisation.name, id=organisation.id, **details)
