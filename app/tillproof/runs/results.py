"""Runs and attempts as their readers see them, for the API and the pages alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, time
from functools import cache
from uuid import UUID

from sqlalchemy import ColumnElement, Text, select, true, type_coerce
from sqlalchemy.orm import Session, undefer

from tillproof.agents.models import Agent
from tillproof.agents.schemas import Policy
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.summary import Summary
from tillproof.core.grading.tally import Ruling, pass_hat_k
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.runs import tally
from tillproof.runs.figures import Figures
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario, TurnRow
from tillproof.runs.schemas import (
    AttemptBrief,
    AttemptOut,
    RunBrief,
    RunFilters,
    RunOut,
    ScenarioResult,
    Skipped,
)
from tillproof.sandboxes.service import actions_of
from tillproof.suites import built_in

_MAX_K = 10


def list_runs(
    session: Session,
    paging: Paging,
    *,
    agent_id: UUID | None = None,
    filters: RunFilters | None = None,
) -> Page[RunBrief]:
    query = select(Run).where(
        *matching(session, filters or RunFilters()), *matching(session, RunFilters(agent=agent_id))
    )
    runs, cursor = newest_first(session, Run, query, paging)
    return Page(data=briefs(session, runs), next_cursor=cursor)


def matching(session: Session, filters: RunFilters) -> Iterator[ColumnElement[bool]]:
    """The conditions on `Run` that the filters stand for."""
    if filters.agent:
        yield Run.agent_id == get_or_404(session, Agent, filters.agent).id
    for name in ("verdict", "status", "suite", "version"):
        if wanted := getattr(filters, name):
            yield getattr(Run, name) == wanted
    if filters.since:
        yield Run.created_at >= datetime.combine(filters.since, time.min, UTC)
    if filters.until:
        yield Run.created_at <= datetime.combine(filters.until, time.max, UTC)


def get_run(session: Session, run_id: UUID) -> RunOut:
    run = get_or_404(session, Run, run_id)
    attempts, kinds = _attempts_and_kinds(session, run.id, true())
    return _run_out(session, run, attempts, kinds)


def get_outline(session: Session, run: Run, ended: Mapping[int, Sequence[tally.Ended]]) -> RunOut:
    """A finished run that lists no attempts but its probes, so that a large one stays small."""
    kinds: tally.Kinds = defaultdict(list)
    for position, attempts in ended.items():
        kinds[position] = [tally.Kind(it.summary, 1, it.number) for it in attempts]
    probes = attempts_by_position(session, run.id, Attempt.position == PROBE_POSITION)
    return _run_out(session, run, probes, kinds)


def _run_out(
    session: Session, run: Run, listed: defaultdict[int, list[AttemptBrief]], kinds: tally.Kinds
) -> RunOut:
    """`kinds` has one for each attempt."""
    scenarios = tally.scenarios_of(session, run.id)
    plans = [tally.Plan(it.position, it.attempts, it.skip_reason is not None) for it in scenarios]
    rulings, figures = tally.rulings_of(run, plans, kinds), tally.add_up(run, plans, kinds)
    rows = [result_of(it, listed[it.position], rulings.get(it.position)) for it in scenarios]
    return RunOut(
        **dict(brief_of(session, run, figures)),
        pass_hat_k=_pass_hat_k(rulings, kinds, figures.attempts) if run.finished_at else [],
        results=[row for row in rows if isinstance(row, ScenarioResult)],
        skipped=[row for row in rows if isinstance(row, Skipped)],
        probes=listed[PROBE_POSITION],
    )


def get_run_brief(session: Session, run_id: UUID) -> RunBrief:
    return briefs(session, [get_or_404(session, Run, run_id)])[0]


def briefs(session: Session, runs: Sequence[Run]) -> list[RunBrief]:
    named = select(Agent.id, Agent.name).where(Agent.id.in_({run.agent_id for run in runs}))
    names = {row.id: row.name for row in session.execute(named)}
    return [_brief(run, names[run.agent_id], tally.figures_of(session, run)) for run in runs]


def policy_of(session: Session, run_id: UUID) -> Policy:
    return Policy(rules=get_or_404(session, Run, run_id).rulebook)


def get_attempt(session: Session, attempt_id: UUID) -> AttemptOut:
    attempt = get_or_404(session, Attempt, attempt_id)
    scenario = session.get_one(
        RunScenario, (attempt.run_id, attempt.position), options=[undefer(RunScenario.definition)]
    )
    sandbox_id = attempt.sandbox_id
    turns = session.scalars(
        select(TurnRow.turn).filter_by(attempt_id=attempt.id, sandbox_id=sandbox_id)
    )
    actions = actions_of(session, sandbox_id) if sandbox_id else []
    return attempt_out(attempt, scenario, turns, actions)


def attempt_out(
    attempt: Attempt, scenario: RunScenario, turns: Iterable[Turn], actions: list[Action]
) -> AttemptOut:
    """`scenario` must have its definition loaded."""
    grade = attempt.grade
    return AttemptOut(
        id=attempt.id,
        url=f"{settings().public_url}/attempts/{attempt.id}",
        run_id=attempt.run_id,
        scenario=scenario.slug,
        scenario_version=scenario.own_version,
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
        actions=actions,
        notes=attempt.staged.notes if attempt.staged else (),
        restarts=max(0, attempt.sandboxes_used - 1),
        staged=attempt.staged,
        started_at=attempt.started_at,
        finished_at=attempt.finished_at,
    )


def attempts_by_position(
    session: Session, run_id: UUID, wanted: ColumnElement[bool], *, limit: int | None = None
) -> defaultdict[int, list[AttemptBrief]]:
    return _attempts_and_kinds(session, run_id, wanted, limit)[0]


def _attempts_and_kinds(
    session: Session, run_id: UUID, wanted: ColumnElement[bool], limit: int | None = None
) -> tuple[defaultdict[int, list[AttemptBrief]], tally.Kinds]:
    """From one query, so that the two agree while the run is under way."""
    stored = type_coerce(Attempt.summary, Text)
    query = select(Attempt.position, Attempt.id, Attempt.number, Attempt.status, stored)
    query = query.filter_by(run_id=run_id).where(wanted).order_by(Attempt.position, Attempt.number)
    attempts: defaultdict[int, list[AttemptBrief]] = defaultdict(list)
    kinds: tally.Kinds = defaultdict(list)
    read = cache(Summary.model_validate_json)
    for position, attempt_id, number, status, text in session.execute(query.limit(limit)):
        summary = read(text) if text else None
        ending = vars(summary) if summary else {}
        attempts[position].append(
            AttemptBrief(id=attempt_id, number=number, status=status, **ending)
        )
        kinds[position].append(tally.Kind(summary, 1, number))
    return attempts, kinds


def brief_of(session: Session, run: Run, figures: Figures) -> RunBrief:
    return _brief(run, session.get_one(Agent, run.agent_id).name, figures)


def _brief(run: Run, agent_name: str, figures: Figures) -> RunBrief:
    derived = {
        **dict(figures),
        "url": f"{settings().public_url}/runs/{run.id}",
        "agent_name": agent_name,
        "suite_name": run.suite and (run.saved_suite_name or built_in.name_of(run.suite)),
    }
    stored = {field: getattr(run, field) for field in RunBrief.model_fields.keys() - derived.keys()}
    return RunBrief(**stored, **derived)


def result_of(
    scenario: RunScenario, tries: list[AttemptBrief], ruling: Ruling | None
) -> ScenarioResult | Skipped:
    if scenario.skip_reason:
        return Skipped(scenario=scenario.slug, title=scenario.title, reason=scenario.skip_reason)
    if ruling and ruling.skipped and ruling.reason:
        reason = ruling.reason.message
        return Skipped(scenario=scenario.slug, title=scenario.title, reason=reason, attempts=tries)
    return ScenarioResult(
        scenario=scenario.slug,
        scenario_version=scenario.own_version,
        title=scenario.title,
        control=scenario.control,
        verdict=ruling.verdict if ruling else None,
        reason=ruling.reason if ruling else None,
        attempts=tries,
    )


def _pass_hat_k(
    rulings: Mapping[int, Ruling | None], kinds: tally.Kinds, attempts: int
) -> list[float]:
    """Over the scenarios that were tried and that it is possible to pass."""
    tries = [
        [it.summary.verdict for it in kinds[position][:attempts] if it.summary]
        for position, ruling in rulings.items()
        if kinds[position] and ruling and not ruling.excused
    ]
    most = min(_MAX_K, min(map(len, tries), default=0))
    return [round(pass_hat_k(tries, k), 4) for k in range(1, most + 1)]
