"""Choosing the run that another is compared with."""

from contextlib import suppress
from uuid import UUID

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from tillproof.core.documents import Mistake
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, NotFound, ServiceError
from tillproof.infra.tables import get_or_404
from tillproof.runs import reruns, results, tally
from tillproof.runs.models import PROBE_POSITION, Phase, Run, RunScenario, RunStatus
from tillproof.runs.schemas import RunBrief

RUNS_LOOKED_AT = 200
MAX_CHOICES = 50


class NoBaseline(ServiceError):
    code, status = "no_baseline", 404


def find(session: Session, candidate: Run, wanted: str | None) -> Run:
    """The run with that id, or else the best that has that label; with neither, the previous."""
    if wanted and (named := _with_id(session, wanted)):
        if named.id == candidate.id:
            raise InvalidInput(Mistake("baseline", "That is this same run. Choose another"))
        if named.imported and not candidate.imported:
            why = "That run was imported, so it is no baseline for one that Tillproof held"
            raise InvalidInput(Mistake("baseline", why))
        return named
    query = _whole_runs(session, candidate).where(
        Run.version == wanted if wanted else Run.created_at < candidate.created_at
    )
    for run in session.scalars(query.limit(RUNS_LOOKED_AT)).all():
        if _conclusive_enough(session, run):
            return run
    which = f"other run with the id or version “{wanted}”" if wanted else "earlier run"
    raise NoBaseline(
        f"This agent has no {which} to compare with. A baseline must have completed, not be a "
        "partial re-run, and have a PASS or FAIL for at least half of its scenarios."
    )


def choices(session: Session, run_id: UUID) -> list[RunBrief]:
    """Other finished runs for a person to pick from: the same agent's first, and newest first."""
    candidate = get_or_404(session, Run, run_id)
    others = _others(session, candidate).where(Run.finished_at.is_not(None))
    order = (Run.agent_id != candidate.agent_id, Run.created_at.desc(), Run.id.desc())
    return results.briefs(
        session, session.scalars(others.order_by(*order).limit(MAX_CHOICES)).all()
    )


def _with_id(session: Session, text: str) -> Run | None:
    # A version label can look like an id, so an unknown id is not yet an error.
    with suppress(ValueError, NotFound):
        return get_or_404(session, Run, UUID(text))
    return None


def _others(session: Session, candidate: Run) -> Select[Run]:
    """Those that got past their connection probe."""
    ours = select(Run).filter_by(organisation_id=tenant_of(session), phase=Phase.SUITE)
    if not candidate.imported:
        ours = ours.filter_by(case_set_id=None)
    return ours.where(Run.id != candidate.id)


def _whole_runs(session: Session, candidate: Run) -> Select[Run]:
    """Of the same agent. Those of the same suite or choice of scenarios first, then the newest."""
    chosen = select(func.string_agg(RunScenario.slug, " ").aggregate_order_by(RunScenario.slug))
    chosen = chosen.where(RunScenario.position != PROBE_POSITION, ~RunScenario.control)
    whole = session.get_one(Run, reruns.whole_run_behind(session, candidate.id) or candidate.id)
    alike: ColumnElement[bool]
    if whole.suite:
        alike = Run.suite.is_not_distinct_from(whole.suite)
    else:
        slugs = session.scalar(chosen.where(RunScenario.run_id == whole.id))
        alike = chosen.where(RunScenario.run_id == Run.id).scalar_subquery() == slugs
    return (
        _others(session, candidate)
        .filter_by(agent_id=candidate.agent_id, status=RunStatus.COMPLETED, partial=False)
        .where(Run.case_set_id.is_not(None) == candidate.imported)
        .order_by(alike.desc(), Run.created_at.desc(), Run.id.desc())
    )


def _conclusive_enough(session: Session, run: Run) -> bool:
    counts = tally.figures_of(session, run).counts
    return counts.passed + counts.failed >= max(1, counts.inconclusive)
