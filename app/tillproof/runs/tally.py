"""Adding a run up. Its page and every list use the same sums, so they cannot disagree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Text, select, type_coerce, update
from sqlalchemy.orm import Session

from tillproof.core.grading.result import Verdict
from tillproof.core.grading.summary import Summary, total
from tillproof.core.grading.tally import Ruling, scenario_ruling
from tillproof.infra.tables import among
from tillproof.runs.figures import Counts, Figures, Progress
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario

# Every failure names its own payments, so summaries are alike only without it. They are cut as
# text, since Postgres's JSON functions refuse a NUL. Inside a string these quotes would be escaped.
_GIST = """
    CASE WHEN strpos(summary, ',"failure":{') = 0 THEN summary
        ELSE split_part(summary, ',"failure":{', 1)
            || ',"losses":' || split_part(summary, ',"losses":', 2)
    END AS gist
"""
_KINDS = f"""
    SELECT position, {_GIST}, count(*), min(number) AS first_number
    FROM attempts WHERE run_id = %s GROUP BY position, status, gist ORDER BY first_number
"""  # noqa: S608
_EACH_KIND = f"""
    SELECT position, {_GIST}, array_agg(id), array_agg(number)
    FROM attempts WHERE run_id = %s AND summary IS NOT NULL GROUP BY position, gist
"""  # noqa: S608


class Plan(NamedTuple):
    """What is to be done with one scenario."""

    position: int
    attempts: int
    skipped: bool


class Kind(NamedTuple):
    """Attempts of one scenario that stand alike."""

    summary: Summary | None
    """None if they have not finished. It may lack its `failure`."""
    attempts: int
    first_number: int


class Ended(NamedTuple):
    """A finished attempt in a few bytes: those that ended alike share one summary."""

    number: int
    id: UUID
    summary: Summary
    """It lacks its `failure`."""


Kinds = defaultdict[int, list[Kind]]
"""By scenario's position, in the order of their first attempts."""


def scenarios_of(
    session: Session, run_id: UUID, positions: Collection[int] | None = None
) -> Sequence[RunScenario]:
    """In the run's order, without the connection probe."""
    query = select(RunScenario).filter_by(run_id=run_id).order_by(RunScenario.position)
    if positions is not None:
        query = query.where(RunScenario.position.in_(positions))
    return session.scalars(query.where(RunScenario.position != PROBE_POSITION)).all()


def plans_of(session: Session, run_id: UUID) -> list[Plan]:
    query = select(RunScenario.position, RunScenario.attempts, RunScenario.skip_reason.is_not(None))
    query = query.filter_by(run_id=run_id).where(RunScenario.position != PROBE_POSITION)
    return [Plan(*row) for row in session.execute(query.order_by(RunScenario.position)).all()]


def kinds_of(session: Session, run_id: UUID) -> Kinds:
    session.flush()
    kinds: Kinds = defaultdict(list)
    read = cache(Summary.model_validate_json)
    rows = session.connection().exec_driver_sql(_KINDS, (run_id,)).all()
    for position, gist, attempts, first_number in rows:
        kinds[position].append(Kind(read(gist) if gist else None, attempts, first_number))
    return kinds


def each_ended(session: Session, run_id: UUID) -> defaultdict[int, list[Ended]]:
    """By scenario's position, in the order of their numbers."""
    ended: defaultdict[int, list[Ended]] = defaultdict(list)
    read = cache(Summary.model_validate_json)
    for position, gist, ids, numbers in session.connection().exec_driver_sql(_EACH_KIND, (run_id,)):
        ended[position] += map(Ended, numbers, ids, repeat(read(gist)))
    for attempts in ended.values():
        attempts.sort()
    return ended


def ended_as(verdict: Verdict) -> ColumnElement[bool]:
    """A condition on `Attempt`."""
    return type_coerce(Attempt.summary, Text).startswith(f'{{"verdict":"{verdict}"')


def ruling_so_far(run: Run, summaries: Sequence[Summary | None]) -> Ruling | None:
    """A scenario's ruling. None while attempts that are still to finish could change it."""
    rulings = [Ruling(it.verdict, it.reason) for it in summaries if it]
    if not rulings:
        return Ruling(Verdict.INCONCLUSIVE, run.reason) if run.finished_at else None
    ruling = scenario_ruling(rulings)
    return ruling if len(rulings) == len(summaries) or ruling.verdict is Verdict.FAIL else None


def rulings_of(run: Run, plans: Sequence[Plan], kinds: Kinds) -> dict[int, Ruling | None]:
    """By position, for the scenarios that were not skipped from the start."""
    return {
        it.position: ruling_so_far(run, [kind.summary for kind in kinds[it.position]])
        for it in plans
        if not it.skipped
    }


def add_up(run: Run, plans: Sequence[Plan], kinds: Kinds) -> Figures:
    rulings = rulings_of(run, plans, kinds).values()
    verdicts = Counter(it and it.verdict for it in rulings if not (it and it.skipped))
    finished = [
        (it.summary, it.attempts) for plan in plans for it in kinds[plan.position] if it.summary
    ]
    planned = [it.attempts for it in plans if it.attempts]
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
            skipped=len(plans) - verdicts.total(),
        ),
        progress=Progress(
            finished=sum(count for _, count in finished),
            total=len(planned) + repeats if repeated else sum(planned),
        ),
        losses=total(loss for it, count in finished for loss in it.losses * count),
    )


def kept(run: Run) -> Figures | None:
    return run.figures if run.figures_as_of == (run.amended_at or run.finished_at) else None


def figures_of(session: Session, run: Run) -> Figures:
    """A finished run is added up when it is first listed, and again after it is amended."""
    if figures := kept(run):
        return figures
    as_of = run.amended_at or run.finished_at
    figures = add_up(run, plans_of(session, run.id), kinds_of(session, run.id))
    if as_of:
        # A reader waits for no lock. If it cannot keep the figures, the next one will.
        free = select(Run.id).filter_by(id=run.id).with_for_update(key_share=True, skip_locked=True)
        keep = update(Run).where(among(Run.id, free)).values(figures=figures, figures_as_of=as_of)
        session.execute(keep.execution_options(synchronize_session=False))
    return figures
