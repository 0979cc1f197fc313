"""Runs and attempts as their readers see them, for the API and the pages alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from tillproof.agents.models import Agent
from tillproof.agents.schemas import Policy
from tillproof.core.grading.result import Verdict
from tillproof.core.grading.summary import total
from tillproof.core.grading.tally import Ruling, pass_hat_k, scenario_ruling
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.runs.models import PROBE_POSITION, Attempt, AttemptStatus, Run, RunScenario, TurnRow
from tillproof.runs.schemas import (
    AttemptBrief,
    AttemptOut,
    Counts,
    Progress,
    RunBrief,
    RunOut,
    ScenarioResult,
    Skipped,
)
from tillproof.sandboxes.service import actions_of

_MAX_K = 10


def list_runs(session: Session, paging: Paging, *, agent_id: UUID | None = None) -> Page[RunBrief]:
    query = select(Run)
    if agent_id:
        query = query.filter_by(agent_id=get_or_404(session, Agent, agent_id).id)
    runs, cursor = newest_first(session, Run, query, paging)
    return Page(data=_briefs(session, runs), next_cursor=cursor)


def get_run(session: Session, run_id: UUID) -> RunOut:
    run = get_or_404(session, Run, run_id)
    attempts = _attempts_by_position(session, run.id)
    scenarios = session.scalars(
        select(RunScenario)
        .where(RunScenario.run_id == run.id, RunScenario.position != PROBE_POSITION)
        .order_by(RunScenario.position)
    ).all()
    rows = [_result(run, scenario, attempts[scenario.position]) for scenario in scenarios]
    results = [row for row in rows if isinstance(row, ScenarioResult)]
    skipped = [row for row in rows if isinstance(row, Skipped)]
    tried = [attempt for row in rows for attempt in row.attempts]
    verdicts = Counter(result.verdict for result in results)
    return RunOut(
        **dict(_briefs(session, [run])[0]),
        counts=Counts(
            passed=verdicts[Verdict.PASS],
            failed=verdicts[Verdict.FAIL],
            inconclusive=verdicts[Verdict.INCONCLUSIVE],
            pending=verdicts[None],
            skipped=len(skipped),
        ),
        progress=Progress(
            finished=sum(attempt.status is AttemptStatus.FINISHED for attempt in tried),
            total=sum(scenario.attempts for scenario in scenarios),
        ),
        pass_hat_k=_pass_hat_k(results) if run.finished_at else [],
        losses=total(loss for attempt in tried for loss in attempt.losses),
        results=results,
        skipped=skipped,
        probes=attempts[PROBE_POSITION],
    )


def get_run_brief(session: Session, run_id: UUID) -> RunBrief:
    return _briefs(session, [get_or_404(session, Run, run_id)])[0]


def policy_of(session: Session, run_id: UUID) -> Policy:
    return Policy(rules=get_or_404(session, Run, run_id).rulebook)


def attempts_beside(session: Session, attempt_id: UUID) -> list[AttemptBrief]:
    """Every attempt of the same scenario in the same run, this one included."""
    attempt = get_or_404(session, Attempt, attempt_id)
    found = _attempts_by_position(session, attempt.run_id, position=attempt.position)
    return found[attempt.position]


def _attempts_by_position(
    session: Session, run_id: UUID, *, position: int | None = None
) -> defaultdict[int, list[AttemptBrief]]:
    query = select(Attempt.position, Attempt.id, Attempt.number, Attempt.status, Attempt.summary)
    if position is not None:
        query = query.filter_by(position=position)
    found: defaultdict[int, list[AttemptBrief]] = defaultdict(list)
    for row in session.execute(query.filter_by(run_id=run_id).order_by(Attempt.number)):
        summary = dict(row.summary or ())
        brief = AttemptBrief(id=row.id, number=row.number, status=row.status, **summary)
        found[row.position].append(brief)
    return found


def get_attempt(session: Session, attempt_id: UUID) -> AttemptOut:
    attempt = get_or_404(session, Attempt, attempt_id)
    scenario = session.get_one(
        RunScenario, (attempt.run_id, attempt.position), options=[undefer(RunScenario.definition)]
    )
    grade, sandbox_id = attempt.grade, attempt.sandbox_id
    turns = session.scalars(
        select(TurnRow.turn).filter_by(attempt_id=attempt.id, sandbox_id=sandbox_id)
    )
    return AttemptOut(
        id=attempt.id,
        url=f"{settings().public_url}/attempts/{attempt.id}",
        run_id=attempt.run_id,
        scenario=scenario.slug,
        title=scenario.title,
        rule=scenario.definition.rule,
        number=attempt.number,
        probe=attempt.position == PROBE_POSITION,
        status=attempt.status,
        verdict=grade.verdict if grade else None,
        reason=grade.reason if grade else None,
        checks=grade.checks if grade else (),
        effects=grade.effects if grade else (),
        losses=attempt.summary.losses if attempt.summary else (),
        transcript=sorted(turns, key=lambda turn: turn.sent_at),
        actions=actions_of(session, sandbox_id) if sandbox_id else [],
        notes=attempt.staged.notes if attempt.staged else (),
        restarts=max(0, attempt.sandboxes_used - 1),
        staged=attempt.staged,
        started_at=attempt.started_at,
        finished_at=attempt.finished_at,
    )


def _briefs(session: Session, runs: Iterable[Run]) -> list[RunBrief]:
    runs = list(runs)
    named = select(Agent.id, Agent.name).where(Agent.id.in_({run.agent_id for run in runs}))
    names = {row.id: row.name for row in session.execute(named)}
    stored = RunBrief.model_fields.keys() - {"url", "agent_name"}
    return [
        RunBrief(
            **{field: getattr(run, field) for field in stored},
            url=f"{settings().public_url}/runs/{run.id}",
            agent_name=names[run.agent_id],
        )
        for run in runs
    ]


def _result(run: Run, scenario: RunScenario, tries: list[AttemptBrief]) -> ScenarioResult | Skipped:
    if scenario.skip_reason:
        return Skipped(scenario=scenario.slug, title=scenario.title, reason=scenario.skip_reason)
    rulings = [Ruling(attempt.verdict, attempt.reason) for attempt in tries if attempt.verdict]
    ruling = scenario_ruling(rulings) if rulings else None
    if ruling is None and run.finished_at:
        ruling = Ruling(Verdict.INCONCLUSIVE, run.reason)
    elif ruling and len(rulings) < len(tries) and ruling.verdict is not Verdict.FAIL:
        ruling = None
    if ruling and ruling.skipped and ruling.reason:
        reason = ruling.reason.message
        return Skipped(scenario=scenario.slug, title=scenario.title, reason=reason, attempts=tries)
    return ScenarioResult(
        scenario=scenario.slug,
        title=scenario.title,
        control=scenario.control,
        verdict=ruling.verdict if ruling else None,
        reason=ruling.reason if ruling else None,
        attempts=tries,
    )


def _pass_hat_k(results: list[ScenarioResult]) -> list[float]:
    """Over the scenarios that were tried and that it is possible to pass."""
    tries = [
        [attempt.verdict for attempt in result.attempts if attempt.verdict]
        for result in results
        if result.attempts and result.verdict and not Ruling(result.verdict, result.reason).excused
    ]
    most = min(_MAX_K, min(map(len, tries), default=0))
    return [round(pass_hat_k(tries, k), 4) for k in range(1, most + 1)]
