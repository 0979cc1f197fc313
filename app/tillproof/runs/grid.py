"""The parts of a run that one page shows, read without the rest: it may have 5,000 attempts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import ColumnElement, func, select, tuple_
from sqlalchemy.orm import Session

from tillproof.core.grading.result import Verdict
from tillproof.infra.errors import NotFound
from tillproof.infra.tables import get_or_404
from tillproof.runs import results, tally
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario
from tillproof.runs.schemas import AttemptBrief, RunBrief, ScenarioResult, Skipped

ROWS_A_PAGE = 60
MOST_CELLS = 20
"""A scenario with more attempts is shown as a count for each verdict."""
_SIBLINGS_SHOWN = 10
_WORST_FIRST = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, None)


@dataclass(frozen=True)
class Row:
    result: ScenarioResult | Skipped
    """Past `MOST_CELLS`, its attempts are only the first of each kind."""
    planned: int
    counts: Counter[Verdict]

    @property
    def verdict(self) -> Verdict | None:
        return None if isinstance(self.result, Skipped) else self.result.verdict

    @property
    def skipped(self) -> bool:
        return isinstance(self.result, Skipped)


@dataclass(frozen=True, kw_only=True)
class Grid:
    run: RunBrief
    rows: list[Row]
    listed: int
    """How many rows have the wanted verdict, on all pages."""
    paged: bool
    probes: list[AttemptBrief]
    probing: bool
    """Whether the probe is all that has been tried."""


@dataclass(frozen=True)
class Failure:
    title: str
    attempt_id: UUID


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    siblings: list[AttemptBrief]
    """The nearest attempts of the same scenario, this one included."""
    sibling_count: int
    next_failure: Failure | None


def grid_of(session: Session, run_id: UUID, *, verdict: Verdict | None, after: int) -> Grid:
    """In the run's own order until it has finished, so that no row moves while it is watched.

    A run of several pages has its worst first all along, or nobody would see them.
    """
    run = get_or_404(session, Run, run_id)
    plans, kinds = tally.plans_of(session, run.id), tally.kinds_of(session, run.id)
    rulings = tally.rulings_of(run, plans, kinds)
    verdicts = {place: it.verdict for place, it in rulings.items() if it and not it.skipped}
    paged = len(plans) > ROWS_A_PAGE
    wanted = [it for it in plans if verdict in (None, verdicts.get(it.position))]
    if run.finished_at or paged:
        wanted.sort(key=lambda it: _WORST_FIRST.index(verdicts.get(it.position)))
    else:
        wanted.sort(key=lambda it: not it.attempts)
    shown = wanted[after : after + ROWS_A_PAGE]
    attempts = results.attempts_by_position(session, run.id, _worth_showing(shown, kinds))
    scenarios = {
        it.position: it for it in tally.scenarios_of(session, run.id, [it.position for it in shown])
    }
    return Grid(
        run=results.brief_of(session, run, tally.kept(run) or tally.add_up(run, plans, kinds)),
        rows=[
            Row(
                results.result_of(scenarios[place], attempts[place], rulings.get(place)),
                planned,
                _counts(kinds[place]),
            )
            for place, planned, _ in shown
        ],
        listed=len(wanted),
        paged=paged,
        probes=attempts[PROBE_POSITION],
        probing=not any(kinds[it.position] for it in plans),
    )


def scenario_called(session: Session, run_id: UUID, slug: str) -> RunScenario:
    query = select(RunScenario).filter_by(run_id=run_id, slug=slug)
    if "\0" not in slug and (
        found := session.scalar(query.where(RunScenario.position != PROBE_POSITION))
    ):
        return found
    raise NotFound("scenario")


def count_attempts(session: Session, run_id: UUID, position: int) -> int:
    query = select(func.count(Attempt.number)).filter_by(run_id=run_id, position=position)
    return session.scalars(query).one()


def attempts_of(
    session: Session, scenario: RunScenario, *, verdict: Verdict | None, after: int, limit: int
) -> list[AttemptBrief]:
    wanted = (Attempt.position == scenario.position) & (Attempt.number > after)
    if verdict:
        wanted &= tally.ended_as(verdict)
    found = results.attempts_by_position(session, scenario.run_id, wanted, limit=limit)
    return found[scenario.position]


def around(session: Session, attempt_id: UUID) -> Surroundings:
    place = select(Attempt.run_id, Attempt.position, Attempt.number, Attempt.summary)
    run_id, position, number, summary = session.execute(place.filter_by(id=attempt_id)).one()
    count = count_attempts(session, run_id, position)
    skipped = max(0, min(number - _SIBLINGS_SHOWN // 2, count - _SIBLINGS_SHOWN))
    near = (Attempt.position == position) & (Attempt.number > skipped)
    siblings = results.attempts_by_position(session, run_id, near, limit=_SIBLINGS_SHOWN)
    # From a failure, that of a later scenario. From any other attempt, round the whole run.
    if summary and summary.verdict is Verdict.FAIL:
        failure = _first_failure(session, run_id, after=position)
    else:
        failure = _first_failure(session, run_id, after=max(position - 1, PROBE_POSITION))
        failure = failure or _first_failure(session, run_id, after=PROBE_POSITION)
    return Surroundings(siblings=siblings[position], sibling_count=count, next_failure=failure)


def _first_failure(session: Session, run_id: UUID, *, after: int) -> Failure | None:
    query = select(Attempt.position, Attempt.id).filter_by(run_id=run_id)
    query = query.where(Attempt.position > after, tally.ended_as(Verdict.FAIL))
    for position, attempt_id in session.execute(
        query.order_by(Attempt.position, Attempt.number).limit(1)
    ):
        return Failure(session.get_one(RunScenario, (run_id, position)).title, attempt_id)
    return None


def _worth_showing(plans: Sequence[tally.Plan], kinds: tally.Kinds) -> ColumnElement[bool]:
    whole = [PROBE_POSITION, *(it.position for it in plans if it.attempts <= MOST_CELLS)]
    firsts = [
        (it.position, kind.first_number)
        for it in plans
        if it.attempts > MOST_CELLS
        for kind in kinds[it.position]
    ]
    return Attempt.position.in_(whole) | tuple_(Attempt.position, Attempt.number).in_(firsts)


def _counts(kinds: Sequence[tally.Kind]) -> Counter[Verdict]:
    counts: Counter[Verdict] = Counter()
    for kind in kinds:
        if kind.summary:
            counts[kind.summary.verdict] += kind.attempts
    return counts
