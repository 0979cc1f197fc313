"""Comparing a run with its baseline."""

from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.comparisons import baselines, noise, notes, records, totals
from tillproof.comparisons.changes import classify
from tillproof.comparisons.records import Record
from tillproof.comparisons.schemas import Change, ChangeCounts, Comparison, ScenarioChange, Side
from tillproof.core.grading.result import Verdict
from tillproof.infra.tables import get_or_404
from tillproof.runs.models import Run
from tillproof.runs.reruns import RunNotFinished
from tillproof.runs.schemas import RunBrief, RunOut


def compare(session: Session, run_id: UUID, *, baseline: str | None = None) -> Comparison:
    """`baseline` is a run's id or a version label. Left out, it is the agent's previous run."""
    candidate = get_or_404(session, Run, run_id)
    if not candidate.finished_at:
        raise RunNotFinished("This run has not finished. Compare it once it has.")
    earlier = baselines.find(session, candidate, baseline)
    if not earlier.finished_at:
        raise RunNotFinished("The baseline has not finished. Wait for it, or choose another.")
    before, after = records.read(session, earlier), records.read(session, candidate)
    scenarios = sorted(_scenarios(before, after), key=_rank)
    pairs = [
        (before.trials[slug], it) for slug, it in after.trials.items() if slug in before.trials
    ]
    p_value = totals.p_value(pairs)
    return Comparison(
        url=f"{after.run.url}/compare?baseline={earlier.id}",
        baseline=_brief(before.run),
        candidate=_brief(after.run),
        notes=notes.between(before, after),
        counts=ChangeCounts(**Counter(it.change.value for it in scenarios)),
        within_noise=noise.all_noise(p_value, (it.p_value for it in scenarios)),
        p_value=p_value,
        pass_hat_k=totals.pass_hat_k(pairs, attempts=(before.run.attempts, after.run.attempts)),
        losses=totals.losses(pairs),
        scenarios=scenarios,
    )


def _scenarios(before: Record, after: Record) -> Iterator[ScenarioChange]:
    old, new = _sides(before.run), _sides(after.run)
    for slug in dict.fromkeys([*after.definitions, *before.definitions]):
        if finding := classify(before.trials.get(slug), after.trials.get(slug)):
            yield ScenarioChange(
                scenario=slug,
                title=(after.definitions.get(slug) or before.definitions[slug]).title,
                change=finding.change,
                explanation=finding.explanation,
                within_noise=noise.is_noise(finding.p_value),
                p_value=finding.p_value,
                failure=finding.evidence.check if finding.evidence else None,
                failure_attempt_id=finding.evidence.attempt_id if finding.evidence else None,
                baseline=old.get(slug),
                candidate=new.get(slug),
            )


def _sides(run: RunOut) -> dict[str, Side]:
    sides = {}
    for result in run.results:
        verdicts = Counter(attempt.verdict for attempt in result.attempts)
        sides[result.scenario] = Side(
            verdict=result.verdict or Verdict.INCONCLUSIVE,
            reason=result.reason,
            passed=verdicts[Verdict.PASS],
            failed=verdicts[Verdict.FAIL],
            inconclusive=verdicts[Verdict.INCONCLUSIVE],
            attempts=result.attempts,
        )
    return sides


def _rank(scenario: ScenarioChange) -> tuple[int, bool]:
    return list(Change).index(scenario.change), scenario.failure is None


def _brief(run: RunOut) -> RunBrief:
    return RunBrief(**{field: getattr(run, field) for field in RunBrief.model_fields})
