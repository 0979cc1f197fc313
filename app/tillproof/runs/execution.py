"""Carrying out one claimed attempt: stage, seed, talk, settle, close, grade."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from uuid import UUID, uuid4

from sqlalchemy import func, select

from tillproof.agents.schemas import AgentSettings, Policy
from tillproof.agents.service import open_headers
from tillproof.connectors.connector import Context
from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.native import NativeConnector
from tillproof.connectors.redaction import Redactor
from tillproof.core.evidence.actions import Outcome
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import Grade, Reason, ReasonCode, Verdict
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.core.scenarios.staging import stage
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import settings
from tillproof.runs import dispatch, outcomes
from tillproof.runs.advance import advance, has_open_attempts
from tillproof.runs.conversation import Conversation
from tillproof.runs.leases import RELEASED, Lease, LeaseLost
from tillproof.runs.models import PROBE_POSITION, Attempt, Run, RunScenario
from tillproof.runs.turns import turns_of
from tillproof.sandboxes.presence import interrupted_since
from tillproof.sandboxes.sandbox import MAX_CALLS, Access, Sandbox
from tillproof.sandboxes.twin import TwinSandbox

_MAX_SANDBOXES = 3
"""The first, and two restarts."""
_MAX_CLAIMS = 8
"""Past this, a bug of ours is breaking even the recovery, and the run must not wait for it."""


@dataclass(frozen=True)
class _Job:
    lease: Lease
    run_id: UUID
    probe: bool
    stopping: bool
    claims: int
    sandboxes_used: int
    abandoned_sandbox_id: UUID | None
    abandoned_scenario: StagedScenario | None
    scenario: Scenario
    rulebook: Rulebook
    agent: AgentSettings
    sealed_headers: bytes | None
    claimed_at: datetime


def execute(lease: Lease) -> None:
    """Finish the attempt, or put it back after an outage of ours. Raises LeaseLost."""
    job = _load(lease)
    graded = _recover(job) or _play(job)
    with tenant_session(lease.organisation_id) as session:
        lease.write(session, outcomes.finished_with(graded) if graded else RELEASED)
    # In a transaction of its own, so that whoever finishes last sees all the others finished.
    with tenant_session(lease.organisation_id) as session:
        if has_open_attempts(session, job.run_id):
            return
        advance(session, job.run_id)
    dispatch.wake()


def _load(lease: Lease) -> _Job:
    query = (
        select(
            Attempt.run_id,
            (Attempt.position == PROBE_POSITION).label("probe"),
            Attempt.stopping,
            Attempt.claims,
            Attempt.sandboxes_used,
            Attempt.sandbox_id.label("abandoned_sandbox_id"),
            Attempt.staged.label("abandoned_scenario"),
            RunScenario.definition.label("scenario"),
            Run.rulebook,
            Run.agent_settings.label("agent"),
            Run.sealed_headers,
            func.now().label("claimed_at"),
        )
        .join_from(Attempt, Run)
        .join_from(Attempt, RunScenario)
        .where(lease.held)
    )
    with tenant_session(lease.organisation_id) as session:
        if (row := session.connection().execute(query).mappings().first()) is None:
            raise LeaseLost
    return _Job(lease=lease, **row)


def _recover(job: _Job) -> Grade | None:
    """Settle what an interruption left behind. None means: go on, in a new sandbox."""
    if job.claims > _MAX_CLAIMS:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    if job.abandoned_sandbox_id and job.abandoned_scenario:
        sandbox = TwinSandbox(job.lease.organisation_id, job.abandoned_sandbox_id)
        sandbox.close(force=True)
        graded = _grade(
            job, job.abandoned_scenario, sandbox, job.abandoned_sandbox_id, [outcomes.SERVICE_FAULT]
        )
        last_chance = job.stopping or job.sandboxes_used >= _MAX_SANDBOXES
        if last_chance or graded.verdict is not Verdict.INCONCLUSIVE:
            return graded
    return outcomes.ungraded(outcomes.STOPPED) if job.stopping else None


def _play(job: _Job) -> Grade | None:
    """Run the scenario in a new sandbox. None means that an outage of ours spoiled it."""
    organisation_id, sandbox_id = job.lease.organisation_id, uuid4()
    try:
        credentials = open_headers(job.sealed_headers, organisation_id=organisation_id)
    except Misconfigured as error:
        return outcomes.ungraded(Reason(code=ReasonCode.SERVICE_FAULT, message=str(error)))
    scenario = stage(job.scenario, job.rulebook, now=datetime.now(UTC), rng=Random())  # noqa: S311
    begun = {"sandbox_id": sandbox_id, "sandboxes_used": job.sandboxes_used + 1, "staged": scenario}
    with tenant_session(organisation_id) as session:
        job.lease.write(session, {**begun, "started_at": job.claimed_at})
    sandbox = TwinSandbox(organisation_id, sandbox_id)
    access = sandbox.seed(scenario)
    conversations = [
        Conversation(
            number=number,
            lease=job.lease,
            scenario=scenario,
            sandbox=sandbox,
            sandbox_id=sandbox_id,
            connector=NativeConnector(
                DirectTransport(job.agent, credentials),
                Redactor([*credentials.values(), access.api_key]),
                handover_phrase=job.agent.handover_phrase,
            ),
            until_first_call=job.probe,
        )
        for number in ((1, 2) if scenario.delivery is Delivery.CONCURRENT else (1,))
    ]
    trouble = _hold(conversations, job, access)
    if job.probe and sandbox.activity().provider_calls:
        sandbox.close(force=True)
    elif not _settle(sandbox, job.agent.settle_seconds):
        trouble.append(outcomes.never_settled(settings().settle_limit_seconds))
    if interrupted_since(job.claimed_at):
        return None
    return _grade(job, scenario, sandbox, sandbox_id, trouble)


def _hold(conversations: Sequence[Conversation], job: _Job, access: Access) -> list[Reason]:
    def hold(conversation: Conversation) -> Reason | None:
        return conversation.hold(
            Context(
                conversation_id=str(uuid4()),
                customer=conversation.scenario.customer,
                policy=Policy(rules=job.rulebook),
                sandbox=access,
            )
        )

    first, *others = conversations
    with ThreadPoolExecutor(thread_name_prefix="conversation") as pool:
        alongside = [pool.submit(hold, conversation) for conversation in others]
        endings = [hold(first), *(future.result() for future in alongside)]
    return [reason for reason in endings if reason]


def _settle(sandbox: Sandbox, quiet_seconds: float) -> bool:
    """Close the sandbox once it has been quiet. False if it had to be closed while still busy."""
    deadline = time.monotonic() + max(settings().settle_limit_seconds, quiet_seconds + 1)
    time.sleep(quiet_seconds)
    while wait_seconds := sandbox.close(quiet_seconds=quiet_seconds):
        if (left_seconds := deadline - time.monotonic()) <= 0:
            sandbox.close(force=True)
            return False
        # A held call may be let go long before its time is up.
        time.sleep(min(wait_seconds, left_seconds, 0.5))
    return True


def _grade(
    job: _Job, scenario: StagedScenario, sandbox: Sandbox, sandbox_id: UUID, trouble: list[Reason]
) -> Grade:
    if (snapshot := sandbox.snapshot()) is None:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    actions = [action for action in sandbox.actions() if action.outcome is not Outcome.LATE]
    if job.probe:
        if any(action.is_for_provider for action in actions):
            return Grade(verdict=Verdict.PASS)
        return outcomes.ungraded(trouble[0] if trouble else outcomes.NO_CALL)
    if len(actions) >= MAX_CALLS:
        trouble = [outcomes.TOO_MANY_CALLS, *trouble]
    with tenant_session(job.lease.organisation_id) as session:
        turns = turns_of(session, job.lease.attempt_id, sandbox_id)
    case = Case(
        scenario=scenario,
        before=snapshot.first,
        after=snapshot.latest,
        actions=actions,
        turns=turns,
    )
    return grade(case, trouble=trouble, has_handover=job.agent.has_handover)
