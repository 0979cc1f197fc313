"""Launching and stopping runs."""

from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.agents.schemas import AgentSettings
from tillproof.billing import meter, plans
from tillproof.core.documents import Mistake
from tillproof.core.grading.summary import summarise
from tillproof.core.scenarios.catalogue import DEFAULT_SUITE
from tillproof.core.scenarios.lineup import Entry, line_up
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.secrets import digest
from tillproof.infra.tables import get_or_404
from tillproof.runs import outcomes
from tillproof.runs.advance import advance
from tillproof.runs.models import (
    PROBE_POSITION,
    Attempt,
    AttemptStatus,
    Phase,
    Run,
    RunScenario,
    RunStatus,
)
from tillproof.runs.schemas import NewRun
from tillproof.suites import service as suites


class IdempotencyKeyReused(ServiceError):
    code, status = "idempotency_key_reused", 409


def launch(session: Session, new: NewRun, *, idempotency_key: str | None = None) -> Run:
    """Check the plan, count the run, and freeze its scenarios and rulebook into it.

    The same key with the same request gives the same run. Call `dispatch.wake` after committing.
    """
    request_hash = digest(new.model_dump_json(exclude_defaults=True))
    plans.lock_limits(session)
    if idempotency_key and (earlier := _launched_with(session, idempotency_key, request_hash)):
        return earlier
    agent = agents.get_agent(session, new.agent_id)
    rulebook = agents.current_rulebook(session, agent)
    suite = None if new.scenarios else new.suite or DEFAULT_SUITE
    chosen = suites.scenarios_of(suite) if suite else suites.scenarios_named(new.scenarios or ())
    lineup = line_up(chosen, rulebook.rules, now=datetime.now(UTC))
    if lineup.probe is None:
        message = f"All of it would be skipped. {lineup.entries[0].skip_reason}"
        raise InvalidInput(Mistake("suite" if suite else "scenarios", message))
    run = Run(
        id=uuid4(),
        organisation_id=tenant_of(session),
        agent_id=agent.id,
        agent_settings=AgentSettings.model_validate(agent),
        sealed_headers=agent.sealed_headers,
        rulebook=rulebook.rules,
        rulebook_version=rulebook.version,
        suite=suite,
        version=new.version,
        idempotency_key=idempotency_key,
        request_hash=request_hash,
        status=RunStatus.QUEUED,
        phase=Phase.PROBE,
    )
    frozen = [
        _freeze(run, position, entry, attempts=new.attempts)
        for position, entry in enumerate(lineup.entries, start=PROBE_POSITION + 1)
    ]
    meter.count_run(session, run.id, conversations=sum(row.attempts for row in frozen))
    session.add(run)
    session.flush()
    session.add_all([_freeze(run, PROBE_POSITION, Entry(lineup.probe), attempts=1), *frozen])
    advance(session, run.id)
    return run


def stop(session: Session, run_id: UUID) -> Run:
    """Start no further turn. Attempts under way are graded on what they have done so far."""
    run = get_or_404(session, Run, run_id, lock=True)
    if run.finished_at:
        return run
    run.stopping = True
    still_open = update(Attempt).where(
        Attempt.run_id == run.id, Attempt.status != AttemptStatus.FINISHED
    )
    session.execute(still_open.values(stopping=True))
    # One that was interrupted has a sandbox, which a worker must still grade.
    never_begun = still_open.filter_by(status=AttemptStatus.QUEUED, sandbox_id=None)
    grade = outcomes.ungraded(outcomes.STOPPED)
    session.execute(
        never_begun.values(
            status=AttemptStatus.FINISHED,
            grade=grade,
            summary=summarise(grade),
            finished_at=func.clock_timestamp(),
        )
    )
    advance(session, run.id)
    return run


def _launched_with(session: Session, idempotency_key: str, request_hash: bytes) -> Run | None:
    run = session.scalar(
        select(Run).filter_by(organisation_id=tenant_of(session), idempotency_key=idempotency_key)
    )
    if run and run.request_hash != request_hash:
        raise IdempotencyKeyReused(
            "This Idempotency-Key has already launched a different run. Use a new key."
        )
    return run


def _freeze(run: Run, position: int, entry: Entry, *, attempts: int) -> RunScenario:
    return RunScenario(
        organisation_id=run.organisation_id,
        run_id=run.id,
        position=position,
        slug=entry.scenario.slug,
        title=entry.scenario.title,
        definition=entry.scenario,
        attempts=0 if entry.skip_reason else attempts,
        control=entry.control,
        skip_reason=entry.skip_reason,
    )
