"""Setting an organisation's meter and limits, without launching a hundred runs."""

from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import insert

from tillproof.billing.models import Limit, LimitOverride, Plan, UsageEntry
from tillproof.infra.database import shared_session, tenant_session


def runs_used(org):
    return org.api.get("/usage").json()["runs"]["used"]


def this_month():
    return datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def spend(org, runs, *, at=None):
    """Put made-up runs on the meter, and return their ids."""
    run_ids = [uuid4() for _ in range(runs)]
    line = {"organisation_id": org.id, "runs": 1} | ({"created_at": at} if at else {})
    with tenant_session(org.id) as session:
        session.execute(insert(UsageEntry), [line | {"run_id": it} for it in run_ids])
    return run_ids


def override(org, **limits):
    with tenant_session(org.id) as session:
        for name, value in limits.items():
            session.merge(LimitOverride(organisation_id=org.id, name=Limit(name), value=value))


def new_plan(**columns):
    """A plan of the test's own, which is not public unless it says so."""
    usual = {
        "slug": f"plan-{uuid4().hex[:10]}",
        "name": "Made-up plan",
        **dict.fromkeys(Limit, 200),
        "features": [],
        "currency": "eur",
        "is_public": False,
    }
    with shared_session() as session:
        session.add(plan := Plan(**usual | columns))
    return plan
