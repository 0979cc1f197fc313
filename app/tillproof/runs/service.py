"""Launching and stopping runs."""

from collections.abc import Callable
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.agents.protocols import sends_request_id
from tillproof.billing import meter, plans
from tillproof.core.documents import Mistake
from tillproof.core.grading.result import Reason
from tillproof.core.scenarios.lineup import Entry
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.inference.errors import not_set_up
from tillproof.inference.service import is_set_up
from tillproof.infra import logs
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.secrets import digest
from tillproof.infra.tables import get_or_404
from tillproof.runs import choosing, stopping
from tillproof.runs.advance import advance
from tillproof.runs.models import (
    PROBE_POSITION,
    Phase,
    Run,
    RunScenario,
    RunStatus,
)
from tillproof.runs.orders import Order, order_for
from tillproof.runs.schemas import Estimate, NewRun, Skipped
from tillproof.sandboxes.fitting import Fitted, line_up_for
from tillproof.scenarios.running import cleared_versions
from tillproof.stress import permissions
from tillproof.stress.models import Permission
from tillproof.stress.plan import StressPlan

__all__ = [
    "IdempotencyKeyReused",
    "NeedsRelay",
    "Order",
    "estimate",
    "launch",
    "launch_once",
    "launched_with",
    "stop",
]


class IdempotencyKeyReused(ServiceError):
    code, status = "idempotency_key_reused", 409


class NeedsRelay(ServiceError):
    code, status = "needs_relay", 409

    def __init__(self) -> None:
        super().__init__(
            "This agent is reached only through a relay. Test it with `tillproof run --relay`, "
            "from where it runs."
        )


def launch(session: Session, new: NewRun, *, idempotency_key: str | None = None) -> Run:
    """Check the plan, count the run, and freeze its scenarios and rulebook into it.

    The same key with the same request gives the same run. Call `dispatch.wake` after committing.
    """
    request = new.model_dump_json(exclude_defaults=True)
    return launch_once(session, lambda: order_for(session, new), request, idempotency_key)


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
    order = order_for(session, new)
    agent = agents.get_agent(session, order.agent_id)
    rules = agents.current_rulebook(session, agent).rules
    cleared_versions(session, order.maybe_own, rules, field=order.field)
    entries = _line_up(order, agent, rules).lineup.entries
    running = [entry for entry in entries if not entry.skip_reason]
    return Estimate(
        scenarios=len(running),
        conversations=len(running) * order.attempts + order.repeats(len(running)),
        repeats=order.repeats(len(running)),
        controls=[entry.scenario.title for entry in running if entry.control],
        skipped=[
            Skipped(scenario=it.scenario.slug, title=it.scenario.title, reason=it.skip_reason)
            for it in entries
            if it.skip_reason
        ],
    )


def stop(session: Session, run_id: UUID, *, reason: Reason | None = None) -> Run:
    """Send no further turn. Attempts under way are broken off, and graded on what they did.

    `reason` is for a run that cannot go on, as opposed to one that someone asks to stop.
    """
    run = get_or_404(session, Run, run_id, lock=True)
    if not run.finished_at:
        stopping.begin(session, run, reason)
        advance(session, run.id)
    return run


def _create(
    session: Session, order: Order, *, idempotency_key: str | None, request_hash: bytes
) -> Run:
    agent = agents.get_agent(session, order.agent_id)
    rulebook = agents.current_rulebook(session, agent)
    permission = order.feature and permissions.require(session, agent, order.feature)
    if agent.relay_only and not order.relay:
        raise NeedsRelay
    if agent.sample and order.relay:
        raise InvalidInput(Mistake("relay", "A sample agent runs on the server; leave this out"))
    if order.model_voice and not is_set_up(session):
        raise not_set_up()
    ring_id = choosing.ring_for(session, agent, order.key_lease_id)
    own_versions = cleared_versions(session, order.maybe_own, rulebook.rules, field=order.field)
    fitted = _line_up(order, agent, rulebook.rules)
    lineup = fitted.lineup
    if lineup.probe is None:
        message = f"All of it would be skipped. {lineup.entries[0].skip_reason}"
        raise InvalidInput(Mistake(order.field, message))
    run = Run(
        id=uuid4(),
        organisation_id=tenant_of(session),
        agent_id=agent.id,
        agent_settings=choosing.settings_of(agent, order.key_lease_id),
        sealed_headers=agent.sealed_headers,
        rulebook=rulebook.rules,
        rulebook_version=rulebook.version,
        suite=order.suite,
        saved_suite_name=order.saved_suite_name,
        rerun_of=order.rerun_of,
        partial=order.partial,
        model_voice=order.model_voice,
        relayed=order.relay,
        key_ring_id=ring_id,
        unstaged=fitted.unstaged,
        version=order.version,
        idempotency_key=idempotency_key,
        request_hash=request_hash,
        status=RunStatus.QUEUED,
        phase=Phase.PROBE,
    )
    if permission:
        _bind(run, order, permission)
    frozen = [
        freeze(run, position, entry, attempts=order.attempts)
        for position, entry in enumerate(lineup.entries, start=PROBE_POSITION + 1)
    ]
    for row in frozen:
        row.own_version = own_versions.get(row.slug)
    planned = [row.attempts for row in frozen if row.attempts]
    conversations = sum(planned) + order.repeats(len(planned))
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
        permission=run.permission_id,
    )
    session.add(run)
    session.flush()
    logs.note(run_id=run.id)
    session.add_all([freeze(run, PROBE_POSITION, Entry(lineup.probe), attempts=1), *frozen])
    advance(session, run.id)
    return run


def _bind(run: Run, order: Order, permission: Permission) -> None:
    run.permission_id, run.permitted_until = permission.id, permission.ends_at
    run.attempts_per_minute = permission.attempts_per_minute
    if order.design:
        run.stress = StressPlan(
            **dict(order.design),
            environment=permission.environment,
            contact=permission.contact,
            signed_by=permission.signed_by,
            signed_at=permission.created_at,
        )


def _line_up(order: Order, agent: Agent, rules: Rulebook) -> Fitted:
    redelivers = sends_request_id(agent.protocol, agent.options, agent.url)
    able = choosing.capabilities_of(choosing.settings_of(agent, order.key_lease_id))
    return line_up_for(able, order.scenarios, rules, now=datetime.now(UTC), redelivers=redelivers)


def freeze(run: Run, position: int, entry: Entry, *, attempts: int) -> RunScenario:
    """The run's own copy of a scenario."""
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
