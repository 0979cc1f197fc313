"""Adding a run up. Its page and every list use the same sums, so they cannot disagree."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.core.grading.result import Verdict
from tillproof.core.grading.summary import Summary, total
from tillproof.core.grading.tally import Ruling, scenario_ruling
from tillproof.runs.figures import Counts, Figures, Progress
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario

Summaries = defaultdict[int, list[Summary | None]]
"""By scenario's position, one for each attempt, with None for one that has not finished."""


def scenarios_of(session: Session, run_id: UUID) -> Sequence[RunScenario]:
    """In the run's order, without the connection probe."""
    query = select(RunScenario).filter_by(run_id=run_id).order_by(RunScenario.position)
    return session.scalars(query.where(RunScenario.position != PROBE_POSITION)).all()


def ruling_so_far(run: Run, summaries: Sequence[Summary | None]) -> Ruling | None:
    """A scenario's ruling. None while attempts that are still to finish could change it."""
    rulings = [Ruling(it.verdict, it.reason) for it in summaries if it]
    if not rulings:
        return Ruling(Verdict.INCONCLUSIVE, run.reason) if run.finished_at else None
    ruling = scenario_ruling(rulings)
    return ruling if len(rulings) == len(summaries) or ruling.verdict is Verdict.FAIL else None


def add_up(run: Run, scenarios: Sequence[RunScenario], summaries: Summaries) -> Figures:
    rulings = [ruling_so_far(run, summaries[it.position]) for it in scenarios if not it.skip_reason]
    verdicts = Counter(it and it.verdict for it in rulings if not (it and it.skipped))
    finished = [it for scenario in scenarios for it in summaries[scenario.position] if it]
    planned = [it.attempts for it in scenarios if it.attempts]
    design = None if run.imported else run.stress
    repeated = design.hardest(len(planned)) if design else 0
    repeats = design.repeats(len(planned)) if design else 0
    return Figures(
        attempts=1 if repeated else max(planned, default=0),
        repeated=repeated,
        counts=Counts(
            passed=verdicts[Verdict.PASS],
            failed=verdicts[Verdict.FAIL],
            inconclusive=verdicts[Verdict.INCONCLUSIVE],
            pending=verdicts[None],
            skipped=len(scenarios) - verdicts.total(),
        ),
        progress=Progress(
            finished=len(finished), total=len(planned) + repeats if repeated else sum(planned)
        ),
        losses=total(loss for it in finished for loss in it.losses),
    )


def figures_of(session: Session, run: Run) -> Figures:
    """A finished run is added up when it is first listed, and again after it is amended."""
    as_of = run.amended_at or run.finished_at
    if run.figures and run.figures_as_of == as_of:
        return run.figures
    figures = add_up(run, scenarios_of(session, run.id), _summaries(session, run.id))
    if as_of:
        # A reader waits for no lock. If it cannot keep the figures, the next one will.
        free = select(Run.id).filter_by(id=run.id).with_for_update(key_share=True, skip_locked=True)
        keep = update(Run).where(Run.id.in_(free)).values(figures=figures, figures_as_of=as_of)
        session.execute(keep.execution_options(synchronize_session=False))
    return figures


def _summaries(session: Session, run_id: UUID) -> Summaries:
    # Most attempts of a scenario end alike, so each different summary is read only once.
    alike = select(Attempt.position, Attempt.summary, func.count()).filter_by(run_id=run_id)
    alike = alike.group_by(Attempt.position, Attempt.summary).order_by(func.min(Attempt.number))
    summaries: Summaries = defaultdict(list)
    for position, summary, count in session.execute(alike):
        summaries[position] += [summary] * count
    return summaries
