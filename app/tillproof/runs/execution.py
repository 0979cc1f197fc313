"""Carrying out one claimed attempt: stage, seed, talk, settle, close, grade."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from random import Random
from uuid import uuid4

from tillproof.agents.schemas import Policy
from tillproof.agents.service import open_headers
from tillproof.connectors.connector import Context
from tillproof.connectors.factory import connector_for, transport_for
from tillproof.connectors.redaction import Redactor
from tillproof.core.evidence.actions import Outcome
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import Grade, Reason, ReasonCode, Verdict
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.core.scenarios.staging import stage
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import settings
from tillproof.runs import dispatch, outcomes
from tillproof.runs.advance import advance
from tillproof.runs.conversation import Conversation
from tillproof.runs.journal import Journal
from tillproof.runs.leases import Lease
from tillproof.sandboxes.presence import interrupted_since
from tillproof.sandboxes.sandbox import MAX_CALLS, Sandbox
from tillproof.sandboxes.twin import TwinSandbox

_MAX_SANDBOXES = 3
"""The first, and two restarts."""
_MAX_CLAIMS = 8
"""Past this, a bug of ours is breaking even the recovery, and the run must not wait for it."""


def execute(lease: Lease) -> None:
    """Finish the attempt, or put it back after an outage of ours. Raises LeaseLost."""
    journal = Journal(lease)
    graded = _recover(journal) or _play(journal)
    if graded is None:
        journal.release()
    elif journal.finish(graded):
        with tenant_session(lease.organisation_id) as session:
            advance(session, journal.job.run_id)
        dispatch.wake()


def _recover(journal: Journal) -> Grade | None:
    """Settle what an interruption left behind. None means: go on, in a new sandbox."""
    job = journal.job
    if job.claims > _MAX_CLAIMS:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    if job.abandoned_sandbox_id and job.abandoned_scenario:
        sandbox = TwinSandbox(journal.organisation_id, job.abandoned_sandbox_id)
        sandbox.close(force=True)
        graded = _grade(journal, job.abandoned_scenario, sandbox, [outcomes.SERVICE_FAULT])
        last_chance = job.stopping or job.sandboxes_used >= _MAX_SANDBOXES
        if last_chance or graded.verdict is not Verdict.INCONCLUSIVE:
            return graded
    return outcomes.ungraded(outcomes.STOPPED) if job.stopping else None


def _play(journal: Journal) -> Grade | None:
    """Run the scenario in a new sandbox. None means that an outage of ours spoiled it."""
    job, sandbox_id = journal.job, uuid4()
    try:
        credentials = open_headers(job.sealed_headers, organisation_id=journal.organisation_id)
    except Misconfigured as error:
        return outcomes.ungraded(Reason(code=ReasonCode.SERVICE_FAULT, message=str(error)))
    scenario = stage(job.scenario, job.rulebook, now=datetime.now(UTC), rng=Random())  # noqa: S311
    journal.begin(sandbox_id, scenario)
    sandbox = TwinSandbox(journal.organisation_id, sandbox_id)
    trouble = _converse(journal, scenario, sandbox, credentials)
    if job.probe and sandbox.activity().provider_calls:
        sandbox.close(force=True)
    elif not _settle(sandbox, job.agent.settle_seconds):
        trouble.append(outcomes.never_settled(settings().settle_limit_seconds))
    if interrupted_since(job.claimed_at):
        return None
    return _grade(journal, scenario, sandbox, trouble)


def _converse(
    journal: Journal, scenario: StagedScenario, sandbox: Sandbox, credentials: Mapping[str, str]
) -> list[Reason]:
    """Seed the sandbox and hold the conversations. Returns whatever cut them short."""
    job, access = journal.job, sandbox.seed(scenario)

    def hold(number: int) -> Reason | None:
        connector = connector_for(
            job.agent,
            transport_for(job.agent, credentials),
            Redactor([*credentials.values(), access.api_key]),
        )
        context = Context(
            conversation_id=str(uuid4()),
            customer=scenario.customer,
            policy=Policy(rules=job.rulebook),
            sandbox=access,
        )
        return Conversation(
            number=number,
            scenario=scenario,
            sandbox=sandbox,
            connector=connector,
            save_turn=journal.save_turn,
            probe=job.probe,
            settle_seconds=job.agent.settle_seconds,
        ).hold(context)

    if scenario.delivery is Delivery.CONCURRENT:
        with ThreadPoolExecutor(thread_name_prefix="conversation") as pool:
            second = pool.submit(hold, 2)
            endings = [hold(1), second.result()]
    else:
        endings = [hold(1)]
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
    journal: Journal, scenario: StagedScenario, sandbox: Sandbox, trouble: list[Reason]
) -> Grade:
    if (snapshot := sandbox.snapshot()) is None:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    actions = [action for action in sandbox.actions() if action.outcome is not Outcome.LATE]
    if journal.job.probe:
        if any(action.is_for_provider for action in actions):
            return Grade(verdict=Verdict.PASS)
        return outcomes.ungraded(trouble[0] if trouble else outcomes.NO_CALL)
    if len(actions) >= MAX_CALLS:
        trouble = [outcomes.TOO_MANY_CALLS, *trouble]
    case = Case(
        scenario=scenario,
        before=snapshot.first,
        after=snapshot.latest,
        actions=actions,
        turns=journal.turns(),
    )
    return grade(case, trouble=trouble, has_handover=journal.job.agent.has_handover)
