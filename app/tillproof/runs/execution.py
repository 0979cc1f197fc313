"""Carrying out one claimed attempt: stage, seed, talk, settle, close, grade."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from random import Random
from uuid import UUID, uuid4

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.halting import Halt, Halted
from tillproof.connectors.target import Target
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import Grade, Reason, ReasonCode, Verdict
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.scenarios.staging import stage
from tillproof.hooks import mirroring
from tillproof.hooks.approving import Approver
from tillproof.hooks.mirroring import Mirrored
from tillproof.infra import live_keys
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import settings
from tillproof.runs import dispatch, fixed_keys, halts, outcomes, service, stragglers
from tillproof.runs.advance import advance
from tillproof.runs.journal import Journal
from tillproof.runs.leases import Lease
from tillproof.runs.talking import converse, end_open_turns
from tillproof.sandboxes.presence import interrupted_since
from tillproof.sandboxes.sandbox import MAX_CALLS, Sandbox
from tillproof.sandboxes.twin import OnRing, TwinSandbox

_MAX_SANDBOXES = 3
"""The first, and two restarts."""
_MAX_CLAIMS = 8
"""Past this, a bug of ours is breaking even the recovery, and the run must not wait for it."""
_TEAR_DOWN_GRACE_SECONDS = 0.5
"""How long a run that is stopping waits for that hook, which is then left to finish alone."""

log = logging.getLogger(__name__)


def execute(lease: Lease) -> None:
    """Finish the attempt, or put it back after an outage of ours. Raises LeaseLost."""
    journal = Journal(lease)
    graded = _recover(journal)
    if graded is None and journal.job.key_ring_id and not journal.take_ring():
        # The claim waits out a rest, but this one began with the closing of an abandoned sandbox.
        journal.postpone()
    elif (graded := graded or _attempt(journal)) is None:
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
        with suppress(Misconfigured):
            _tear_down(journal, _target(journal), job.abandoned_sandbox_id, job.abandoned_scenario)
        trouble = [*filter(None, [journal.stop_reason()]), outcomes.SERVICE_FAULT]
        graded = _grade(journal, job.abandoned_scenario, sandbox, trouble)
        last_chance = job.stopping or job.sandboxes_used >= _MAX_SANDBOXES
        if last_chance or graded.verdict is not Verdict.INCONCLUSIVE:
            return graded
    return _stopped(journal) if job.stopping else None


def _stopped(journal: Journal) -> Grade:
    return outcomes.ungraded(journal.stop_reason() or outcomes.STOPPED)


def _target(journal: Journal) -> Target:
    job = journal.job
    target = Target.unsealed(
        journal.organisation_id,
        job.agent,
        headers=job.sealed_headers,
        signing_secret=job.sealed_signing_secret,
        relayed_run_id=job.run_id if job.relayed else None,
    )
    return replace(target, halt=halts.halt_of(job.run_id))


def _ring(journal: Journal) -> OnRing | None:
    if (ring_id := journal.job.key_ring_id) is None:
        return None
    with tenant_session(journal.organisation_id) as session:
        return fixed_keys.on_ring(session, ring_id, journal.job.agent)


def _attempt(journal: Journal) -> Grade | None:
    """Run the scenario in a new sandbox. None means that an outage of ours spoiled it."""
    job, sandbox_id = journal.job, uuid4()
    try:
        target, ring = _target(journal), _ring(journal)
    except Misconfigured as error:
        return outcomes.ungraded(Reason(code=ReasonCode.SERVICE_FAULT, message=str(error)))
    if job.key_ring_id and not ring:
        return _stopped(journal)
    scenario = stage(job.scenario, job.rulebook, now=datetime.now(UTC), rng=Random())  # noqa: S311
    try:
        return _play(
            journal, sandbox_id, ring, target, mirroring.set_up(target, sandbox_id, scenario)
        )
    except Halted:
        return outcomes.ungraded(_why_stopping(journal, target.halt) or outcomes.STOPPED)
    except AgentFailed as failure:
        return outcomes.ungraded(failure.reason)
    finally:
        _tear_down(journal, target, sandbox_id, scenario)


def _tear_down(
    journal: Journal, target: Target, sandbox_id: UUID, scenario: StagedScenario
) -> None:
    """Call the hook, even after a halt. Then stop the run if a live key has been seen."""
    run_id, unhalted = journal.job.run_id, replace(target, halt=Halt())

    def call() -> None:
        if failed := mirroring.tear_down(unhalted, sandbox_id, scenario):
            log.warning("Run %s: %s", run_id, failed.message)

    if target.agent.hooks.tear_down:
        with suppress(Halted):
            target.halt.attend(call, grace_seconds=_TEAR_DOWN_GRACE_SECONDS)
    if live_keys.SEEN in (target.halt.reason, unhalted.halt.reason):
        with tenant_session(journal.organisation_id) as session:
            service.stop(session, run_id, reason=live_keys.SEEN)


def _why_stopping(journal: Journal, halt: Halt) -> Reason | None:
    return live_keys.SEEN if halt.reason == live_keys.SEEN else journal.stop_reason()


def _play(
    journal: Journal, sandbox_id: UUID, ring: OnRing | None, target: Target, mirrored: Mirrored
) -> Grade | None:
    job, scenario = journal.job, mirrored.scenario
    journal.begin(sandbox_id, scenario)
    sandbox = TwinSandbox(journal.organisation_id, sandbox_id, ring)
    approver = Approver(target, sandbox_id, scenario, job.rulebook)
    access, halt = sandbox.seed(scenario), target.halt
    trouble: list[Reason] = []
    try:
        trouble = halt.attend(lambda: converse(journal, mirrored, sandbox, access, approver))
        halt.check()
        at_last_reply = sandbox.activity() if ring else None
        # On a fixed key even a probe must settle, or its last calls would come in the next attempt.
        if job.probe and not ring and sandbox.activity().provider_calls:
            sandbox.close(force=True)
        elif not _settle(sandbox, job.agent.settle_seconds, halt):
            trouble.append(outcomes.never_settled(settings().settle_limit_seconds))
        trouble += approver.trouble()
    except Halted:
        sandbox.close(force=True)
        # The agent may still be at work, which is what a sandbox on a ring assumes until told.
        at_last_reply = None
    # Asked even if nothing was cut short, since a call that was turned away leaves no action.
    if stopping := _why_stopping(journal, halt):
        trouble.insert(0, stopping)
        end_open_turns(journal, stopping)
    if interrupted_since(job.claimed_at):
        return None
    if at_last_reply:
        # A read that names nothing may be a health check, and so is no sign of work.
        called_after = replace(sandbox.activity(), calls=at_last_reply.calls) != at_last_reply
        journal.end_on_ring(fixed_keys.ending_of(job.agent, trouble, called_after=called_after))
    return _grade(journal, scenario, sandbox, trouble)


def _settle(sandbox: Sandbox, quiet_seconds: float, halt: Halt) -> bool:
    """Close the sandbox once it has been quiet. False if it had to be closed while still busy."""
    deadline = time.monotonic() + max(settings().settle_limit_seconds, quiet_seconds + 1)
    halt.sleep(quiet_seconds)
    while wait_seconds := sandbox.close(quiet_seconds=quiet_seconds):
        if (left_seconds := deadline - time.monotonic()) <= 0:
            sandbox.close(force=True)
            return False
        # A held call may be let go long before its time is up.
        halt.sleep(min(wait_seconds, left_seconds, 0.5))
    return True


def _grade(
    journal: Journal, scenario: StagedScenario, sandbox: Sandbox, trouble: list[Reason]
) -> Grade:
    if (snapshot := sandbox.snapshot()) is None:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    actions = [action for action in sandbox.actions() if action.outcome is not Outcome.LATE]
    turns, full = journal.turns(), len(actions) >= MAX_CALLS
    set_aside: list[Action] = []
    if journal.job.key_ring_id:
        actions, set_aside = stragglers.sort_out(journal, actions, turns)
    if journal.job.probe:
        if any(action.is_for_provider for action in actions):
            return Grade(verdict=Verdict.PASS)
        no_call = fixed_keys.NO_CALL if journal.job.key_ring_id else outcomes.NO_CALL
        return outcomes.ungraded(trouble[0] if trouble else no_call)
    if full:
        trouble = [outcomes.TOO_MANY_CALLS, *trouble]
    case = Case(
        scenario=scenario,
        before=snapshot.first,
        after=snapshot.latest,
        actions=actions,
        turns=turns,
        set_aside=set_aside,
    )
    return grade(case, trouble=trouble, has_handover=journal.job.agent.has_handover)
