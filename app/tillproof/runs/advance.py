"""Moves a run from phase to phase. Safe to call at any time, from anywhere, any number of times."""

from collections import defaultdict
from uuid import UUID

from sqlalchemy import exists, func, select, text
from sqlalchemy.orm import Session

from tillproof.core.grading.grader import amend_for_late_write
from tillproof.core.grading.result import Verdict
from tillproof.core.grading.summary import Summary, summarise
from tillproof.core.grading.tally import Ruling, run_ruling, scenario_ruling
from tillproof.infra.tables import get_or_404
from tillproof.relays.waiting import RELAY_IS_GONE
from tillproof.runs import events, metering, outcomes, repeats, stopping
from tillproof.runs.models import (
    PROBE_POSITION,
    Attempt,
    AttemptStatus,
    Phase,
    Run,
    RunScenario,
    RunStatus,
)
from tillproof.sandboxes import service as sandboxes

PROBE_TRIES = 3
# One statement, since the run stands still meanwhile.
_ADD_ATTEMPTS = text("""
    INSERT INTO attempts (organisation_id, id, run_id, position, number)
    SELECT :organisation_id, gen_random_uuid(), :run_id, *
    FROM unnest(CAST(:positions AS integer[]), CAST(:numbers AS integer[]))
""")


def advance(session: Session, run_id: UUID) -> None:
    """Take in late writes; then, if no attempt is open, add the next phase or finish the run."""
    run = get_or_404(session, Run, run_id, lock=True)
    if reason := stopping.due(run):
        stopping.begin(session, run, reason)
    # Looked at first: an attempt that finishes from here on is followed by its own call.
    still_open = _has_open_attempts(session, run.id)
    amended = _take_in_late_writes(session, run)
    if run.finished_at:
        if amended:
            _rule(run, _ruling(session, run))
            run.amended_at = func.clock_timestamp()
            events.announce_amended(session, run)
    elif not still_open:
        if run.phase is Phase.PROBE and not run.stopping:
            _after_probe(session, run)
        elif not run.stopping and (places := repeats.choose(session, run)):
            _add_attempts(session, run, places)
        else:
            _finish(session, run, _ruling(session, run))
    session.flush()


def _has_open_attempts(session: Session, run_id: UUID) -> bool:
    # One probe of each partial index, however many attempts have finished.
    queued, running = (
        exists().where(Attempt.run_id == run_id, Attempt.status == status)
        for status in (AttemptStatus.QUEUED, AttemptStatus.RUNNING)
    )
    return bool(session.scalar(select(queued | running)))


def _after_probe(session: Session, run: Run) -> None:
    tries = _summaries(session, run)[PROBE_POSITION]
    if tries and tries[-1].verdict is Verdict.PASS:
        run.phase = Phase.SUITE
        planned = session.execute(
            select(RunScenario.position, RunScenario.attempts).where(
                RunScenario.run_id == run.id, RunScenario.position != PROBE_POSITION
            )
        )
        _add_attempts(
            session, run, [(position, n + 1) for position, count in planned for n in range(count)]
        )
    elif len(tries) < PROBE_TRIES and not (tries and tries[-1].reason in RELAY_IS_GONE):
        _add_attempts(session, run, [(PROBE_POSITION, len(tries) + 1)])
    else:
        reason = outcomes.not_wired(tries[-1].reason, tries=len(tries))
        _finish(session, run, Ruling(Verdict.INCONCLUSIVE, reason))


def _add_attempts(session: Session, run: Run, places: list[tuple[int, int]]) -> None:
    positions, numbers = [place[0] for place in places], [place[1] for place in places]
    shared = {"organisation_id": run.organisation_id, "run_id": run.id}
    session.flush()
    session.execute(_ADD_ATTEMPTS, {**shared, "positions": positions, "numbers": numbers})


def _summaries(session: Session, run: Run) -> defaultdict[int, list[Summary]]:
    by_position: defaultdict[int, list[Summary]] = defaultdict(list)
    query = select(Attempt.position, Attempt.summary).filter_by(run_id=run.id)
    for position, summary in session.execute(query.order_by(Attempt.position, Attempt.number)):
        if summary:
            by_position[position].append(summary)
    return by_position


def _ruling(session: Session, run: Run) -> Ruling:
    scenarios = [
        scenario_ruling([Ruling(it.verdict, it.reason) for it in summaries])
        for position, summaries in _summaries(session, run).items()
        if position != PROBE_POSITION
    ]
    ruling = run_ruling(scenarios)
    if ruling.verdict is Verdict.PASS and run.unstaged > len(scenarios):
        reason = outcomes.mostly_unstaged(run.unstaged, len(scenarios))
        ruling = Ruling(Verdict.INCONCLUSIVE, reason)
    if run.stopping and ruling.verdict is not Verdict.FAIL:
        return Ruling(Verdict.INCONCLUSIVE, run.stop_reason or outcomes.STOPPED)
    return Ruling(ruling.verdict, run.stop_reason) if run.stop_reason else ruling


def _rule(run: Run, ruling: Ruling) -> None:
    run.verdict, run.reason = ruling.verdict, ruling.reason


def _finish(session: Session, run: Run, ruling: Ruling) -> None:
    _rule(run, ruling)
    run.status = RunStatus.STOPPED if run.stopping else RunStatus.COMPLETED
    run.finished_at = func.clock_timestamp()
    run.sealed_headers = None
    metering.give_back_if_due(session, run)
    events.announce_completed(session, run)


def _take_in_late_writes(session: Session, run: Run) -> bool:
    """Amend the finished attempts that had a late write; True if any ruling changed."""
    if not (pending := sandboxes.with_late_writes(session)):
        return False
    changed = False
    for attempt in session.scalars(
        select(Attempt).where(Attempt.run_id == run.id, Attempt.sandbox_id.in_(pending))
    ).all():
        if not (attempt.grade and attempt.staged and attempt.sandbox_id):
            continue
        sandboxes.settle_late_writes(session, [attempt.sandbox_id])
        if attempt.position == PROBE_POSITION:
            continue
        actions = sandboxes.actions_of(session, attempt.sandbox_id)
        amended = attempt.grade
        for late in (it for it in actions if it.is_late_write):
            amended = amend_for_late_write(amended, late, attempt.staged.key)
        changed |= amended.verdict is not Verdict.FAIL and amended != attempt.grade
        attempt.grade, attempt.summary = amended, summarise(amended)
    return changed
