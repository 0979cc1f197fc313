"""A stress test's second phase, in which the hardest cases of the first pass are run again."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from tillproof.core.grading.result import Verdict
from tillproof.core.grading.tally import Ruling
from tillproof.core.scenarios.format import Scenario
from tillproof.runs import tally
from tillproof.runs.models import PROBE_POSITION, Run, RunScenario
from tillproof.stress import choosing
from tillproof.stress.choosing import Tried
from tillproof.stress.plan import ATTEMPTS_OF_THE_HARDEST


def choose(session: Session, run: Run) -> list[tuple[int, int]]:
    """Plan the repeats, and give each one's position and number. Empty once they are planned."""
    if run.stress is None:
        return []
    planned = [it.attempts for it in tally.scenarios_of(session, run.id) if it.attempts]
    count = run.stress.hardest(len(planned))
    if not count or max(planned) > 1:
        return []
    positions = [it.position for it in choosing.hardest(list(tried(session, run)), count)]
    chosen = update(RunScenario).filter_by(run_id=run.id).where(RunScenario.position.in_(positions))
    session.execute(chosen.values(attempts=ATTEMPTS_OF_THE_HARDEST))
    return [(it, number) for it in positions for number in range(2, ATTEMPTS_OF_THE_HARDEST + 1)]


def tried(session: Session, run: Run) -> dict[Tried, Scenario]:
    """How each scenario that was not skipped has fared, in a run with no open attempt."""
    rulings = tally.rulings_of(
        run, tally.plans_of(session, run.id), tally.kinds_of(session, run.id)
    )
    frozen = select(RunScenario.position, RunScenario.definition).filter_by(run_id=run.id)
    frozen = frozen.where(RunScenario.position != PROBE_POSITION, RunScenario.attempts > 0)
    undecided = Ruling(Verdict.INCONCLUSIVE)
    return {
        Tried(position, case.label, rulings.get(position) or undecided): case
        for position, case in session.execute(frozen.order_by(RunScenario.position))
    }
