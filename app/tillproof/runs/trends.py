"""Runs that can fairly be compared, side by side."""

from collections import defaultdict
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.infra.database import tenant_of
from tillproof.runs import results
from tillproof.runs.models import PROBE_POSITION, Run, RunScenario
from tillproof.runs.schemas import RunFilters, Trend

RUNS_LOOKED_AT = 500
MAX_TRENDS = 4
MAX_RUNS = 20


def recent(session: Session, filters: RunFilters) -> list[Trend]:
    """The most recently run first. Lone runs are given only while nothing has been repeated."""
    series = _series(session, filters)
    repeated = [run_ids for run_ids in series if len(run_ids) > 1]
    return [_trend(session, run_ids[:MAX_RUNS]) for run_ids in (repeated or series)[:MAX_TRENDS]]


def _series(session: Session, filters: RunFilters) -> list[list[UUID]]:
    """Run ids, newest first, by agent and by suite or else by the scenarios that were chosen."""
    chosen = select(func.string_agg(RunScenario.slug, " ").aggregate_order_by(RunScenario.slug))
    chosen = chosen.where(
        RunScenario.run_id == Run.id, RunScenario.position != PROBE_POSITION, ~RunScenario.control
    )
    query = (
        select(Run.id, Run.agent_id, func.coalesce(Run.suite, chosen.scalar_subquery()), Run.suite)
        .add_columns(Run.case_set_id.is_(None))
        .where(Run.organisation_id == tenant_of(session), Run.finished_at.is_not(None))
        .where(~Run.partial, *results.matching(session, filters))
        .order_by(Run.created_at.desc(), Run.id.desc())
        .limit(RUNS_LOOKED_AT)
    )
    series = defaultdict(list)
    for run_id, *kind in session.execute(query):
        series[tuple(kind)].append(run_id)
    return list(series.values())


def _trend(session: Session, run_ids: list[UUID]) -> Trend:
    stored = select(Run).where(Run.id.in_(run_ids)).order_by(Run.created_at, Run.id)
    runs = results.briefs(session, session.scalars(stored).all())
    latest = runs[-1]
    return Trend(
        agent_id=latest.agent_id,
        agent_name=latest.agent_name,
        suite=latest.suite,
        suite_name=latest.suite_name,
        runs=runs,
    )
