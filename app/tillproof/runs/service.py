"""Launching and stopping runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.agents.protocols import sends_request_id
from tillproof.agents.schemas import AgentSettings
from tillproof.billing import meter, plans
from tillproof.core.documents import Mistake
from tillproof.core.grading.result import Reason
from tillproof.core.grading.summary import summarise
from tillproof.core.scenarios.catalogue import DEFAULT_SUITE
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.lineup import Entry, Lineup, line_up
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.inference.errors import not_set_up
from tillproof.inference.service import is_set_up
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.secrets import digest
from tillproof.infra.tables import get_or_404
from tillproof.runs import fixed_keys, outcomes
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
from tillproof.runs.schemas import Estimate, NewRun, Skipped
from tillproof.scenarios.running import cleared_versions
from tillproof.suites import service as suites


class IdempotencyKeyReused(ServiceError):
    code, status = "idempotency_key_reused", 409


class NeedsRelay(ServiceError):
    code, status = "needs_relay", 409

    def __init__(self) -> None:
        super().__init__(
            "This agent is reached only through a relay. Test it with `tillproof run --relay`, "
            "from where it runs."
        )


@dataclass(frozen=True, kw_only=True)
class Order:
    """What a new run is to hold."""

    agent_id: UUID
    scenarios: Sequence[Scenario]
    attempts: int
    version: str | None
    suite: str | None = None
    saved_suite_name: str | None = None
    rerun_of: UUID | None = None
    partial: bool = False
    model_voice: bool = False
    relay: bool = False
    key_lease_id: UUID | None = None

    @property
    def field(self) -> str:
        """Where a request named the scenarios."""
        return "suite" if self.suite else "scenarios"


def launch(session: Session, new: NewRun, *, idempotency_key: str | None = None) -> Run:
    """Check the plan, count the run, and freeze its scenarios and rulebook into it.

    The same key with the same request gives the same run. Call `dispatch.wake` after committing.
    """
    request = new.model_dump_json(exclude_defaults=True)
    return launch_once(session, lambda: _order(session, new), request, idempotency_key)


def launch_once(
    session: Session, order: Callable[[], Order], request: str, idempotency_key: str | None
) -> Run:
    """Launch what `order` gives, unless the key has launched `request` already."""
    request_hash = digest(request)
    if earlier := launched_with(session, idempotency_key):
        if earlier.request_hash != request_hash:
            raise IdempotencyKeyReused(
                "This Idempotency-Key has already launched a different run. Use a new key."
            )
        return earlier
    return _create(session, order(), idempotency_key=idempotency_key, request_hash=request_hash)


def launched_with(session: Session, idempotency_key: str | None) -> Run | None:
    """The run that the key launched. Other launches then wait until this transaction ends."""
    plans.lock_limits(session)
    if not idempotency_key:
        return None
    return session.scalar(
        select(Run).filter_by(organisation_id=tenant_of(session), idempotency_key=idempotency_key)
    )


def estimate(session: Session, new: NewRun) -> Estimate:
    """What `launch` would run. Nothing is stored or counted."""
    order = _order(session, new)
    agent = agents.get_agent(session, order.agent_id)
    rules = agents.current_rulebook(session, agent).rules
    cleared_versions(session, order.scenarios, rules, field=order.field)
    entries = _line_up(order, agent, rules).entries
    running = [entry for entry in entries if not entry.skip_reason]
    return Estimate(
        scenarios=len(running),
        conversations=len(running) * order.attempts,
        controls=[entry.scenario.title for entry in running if entry.control],
        skipped=[
            Skipped(scenario=it.scenario.slug, title=it.scenario.title, reason=it.skip_reason)
            for it in entries
            if it.skip_reason
        ],
    )


def stop(session: Session, run_id: UUID, *, reason: Reason | None = None) -> Run:
    """Start no further turn. Attempts under way are graded on what they have done so far.

    `reason` is for a run that cannot go on, as opposed to one that someone asks to stop.
    """
    run = get_or_404(session, Run, run_id, lock=True)
    if run.finished_at:
        return run
    if not run.stopping:
        audit.record(session, "run.stopped", session.get_one(Agent, run.agent_id).name, run=run.id)
        run.stop_reason = reason
    run.stopping = True
    still_open = update(Attempt).where(
        Attempt.run_id == run.id, Attempt.status != AttemptStatus.FINISHED
    )
    session.execute(still_open.values(stopping=True))
    # One that was interrupted has a sandbox, which a worker must still grade.
    never_begun = still_open.filter_by(status=AttemptStatus.QUEUED, sandbox_id=None)
    grade = outcomes.ungraded(run.stop_reason or outcomes.STOPPED)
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


def _order(session: Session, new: NewRun) -> Order:
    agent = agents.get_agent(session, new.agent_id)
    suite = None if new.scenarios else suites.find_suite(session, new.suite or DEFAULT_SUITE)
    return Order(
        agent_id=agent.id,
        scenarios=suites.to_run(session, suite or new.scenarios or ()),
        attempts=new.attempts,
        version=new.version,
        model_voice=new.model_voice,
        relay=new.relay,
        key_lease_id=new.key_lease_id,
        suite=suite.slug if suite else None,
        saved_suite_name=suite.name if suite and not suite.built_in else None,
    )


def _create(
    session: Session, order: Order, *, idempotency_key: str | None, request_hash: bytes
) -> Run:
    agent = agents.get_agent(session, order.agent_id)
    rulebook = agents.current_rulebook(session, agent)
    if agent.relay_only and not order.relay:
        raise NeedsRelay
    if agent.sample and order.relay:
        raise InvalidInput(Mistake("relay", "A sample agent runs on the server; leave this out"))
    if order.model_voice and not is_set_up(session):
        raise not_set_up()
    ring = fixed_keys.ring_for(session, agent, order.key_lease_id)
    own_versions = cleared_versions(session, order.scenarios, rulebook.rules, field=order.field)
    lineup = _line_up(order, agent, rulebook.rules)
    if lineup.probe is None:
        message = f"All of it would be skipped. {lineup.entries[0].skip_reason}"
        raise InvalidInput(Mistake(order.field, message))
    run = Run(
        id=uuid4(),
        organisation_id=tenant_of(session),
        agent_id=agent.id,
        agent_settings=AgentSettings.model_validate(agent),
        sealed_headers=agent.sealed_headers,
        rulebook=rulebook.rules,
        rulebook_version=rulebook.version,
        suite=order.suite,
        saved_suite_name=order.saved_suite_name,
        rerun_of=order.rerun_of,
        partial=order.partial,
        model_voice=order.model_voice,
        relayed=order.relay,
        key_ring_id=ring.id if ring else None,
        version=order.version,
        idempotency_key=idempotency_key,
        request_hash=request_hash,
        status=RunStatus.QUEUED,
        phase=Phase.PROBE,
    )
    frozen = [
        _freeze(run, position, entry, attempts=order.attempts)
        for position, entry in enumerate(lineup.entries, start=PROBE_POSITION + 1)
    ]
    for row in frozen:
        row.own_version = own_versions.get(row.slug)
    conversations = sum(row.attempts for row in frozen)
    meter.count_run(session, run.id, conversations=conversations)
    audit.record(
        session,
        "run.launched",
        agent.name,
        run=run.id,
        suite=run.suite,
        version=run.version,
        conversations=conversations,
        rerun_of=run.rerun_of,
    )
    session.add(run)
    session.flush()
    session.add_all([_freeze(run, PROBE_POSITION, Entry(lineup.probe), attempts=1), *frozen])
    advance(session, run.id)
    return run


def _line_up(order: Order, agent: Agent, rules: Rulebook) -> Lineup:
    redelivers = sends_request_id(agent.protocol, agent.options, agent.url)
    return line_up(order.scenarios, rules, now=datetime.now(UTC), redelivers=redelivers)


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
