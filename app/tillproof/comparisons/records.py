"""All that a comparison reads of one finished run."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.agents.schemas import AgentSettings
from tillproof.comparisons.trials import Trial
from tillproof.core.grading.result import Check, CheckStatus, Reason, ReasonCode, Verdict
from tillproof.core.grading.tally import Ruling
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.runs import results
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario
from tillproof.runs.schemas import AttemptBrief, RunOut

_Failures = dict[UUID, list[Check]]


@dataclass(frozen=True)
class Record:
    run: RunOut
    rulebook: Rulebook
    settings: AgentSettings
    definitions: dict[str, Scenario]
    """By slug, in the run's order, with those that were skipped."""
    trials: dict[str, Trial]


def read(session: Session, stored: Run) -> Record:
    run = results.get_run(session, stored.id)
    frozen = session.execute(
        select(RunScenario.slug, RunScenario.position, RunScenario.definition)
        .where(RunScenario.run_id == run.id, RunScenario.position != PROBE_POSITION)
        .order_by(RunScenario.position)
    ).all()
    positions = {row.slug: row.position for row in frozen}
    failing = [positions[it.scenario] for it in run.results if it.verdict is Verdict.FAIL]
    failures = _failures(session, stored, failing)
    trials = {
        it.scenario: Trial(
            Ruling(it.verdict or Verdict.INCONCLUSIVE, it.reason),
            _rulings(it.attempts),
            failures[positions[it.scenario]],
        )
        for it in run.results
    }
    for it in run.skipped:
        # Tried, and skipped only because nothing failed and a handover could not be seen.
        if it.attempts:
            reason = Reason(code=ReasonCode.NO_HANDOVER_CHANNEL, message=it.reason)
            trials[it.scenario] = Trial(Ruling(Verdict.INCONCLUSIVE, reason), _rulings(it.attempts))
    definitions = {row.slug: row.definition for row in frozen}
    return Record(run, stored.rulebook, stored.agent_settings, definitions, trials)


def _rulings(attempts: list[AttemptBrief]) -> list[Ruling]:
    return [Ruling(it.verdict or Verdict.INCONCLUSIVE, it.reason) for it in attempts]


def _failures(session: Session, run: Run, positions: list[int]) -> dict[int, _Failures]:
    """From whole grades, since a summary names only the first check that failed."""
    query = select(Attempt.position, Attempt.id, Attempt.grade).filter_by(run_id=run.id)
    query = query.where(Attempt.position.in_(positions)).order_by(Attempt.number)
    failures: dict[int, _Failures] = defaultdict(dict)
    for position, attempt_id, grade in session.execute(query):
        if grade and grade.verdict is Verdict.FAIL:
            failed = [check for check in grade.checks if check.status is CheckStatus.FAILED]
            failures[position][attempt_id] = failed
    return failures
