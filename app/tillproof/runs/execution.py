"""Carrying out one claimed attempt: stage, seed, talk, settle, close, grade."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from uuid import UUID, uuid4

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.halting import Halt, Halted
from tillproof.connectors.target import Target
from tillproof.core.evidence.actions import Outcome
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import Grade, Reason, ReasonCode, Verdict
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.hooks import mirroring
from tillproof.hooks.approving import Approver
from tillproof.hooks.mirroring import Mirrored
from tillproof.infra import logs
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import settings
from tillproof.runs import choosing, dispatch, fixed_keys, halts, outcomes, service
from tillproof.runs.advance import advance
from tillproof.runs.journal import Journal
from tillproof.runs.leases import Lease
from tillproof.runs.talking import converse, end_open_turns
from tillproof.sandboxes.fitting import stage_for
from tillproof.sandboxes.presence import interrupted_since
from tillproof.sandboxes.sandbox import MAX_CALLS, Sandbox, SandboxFailed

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
    logs.note(run_id=journal.job.run_id)
    graded = _recover(journal)
    if graded is None and journal.job.key_ring_id and not journal.take_ring():
        # The claim waits out a rest, but this one began with the closing of an abandoned sandbox.
        journal.postpone()
    elif (graded := graded or _attempt(journal)) is None:
        journal.release()
    else:
        was_last = journal.finish(graded)
        logs.note(verdict=graded.verdict)
        if was_last:
            with tenant_session(lease.organisation_id) as session:
                advance(session, journal.job.run_id)
            dispatch.wake()


def _recover(journal: Journal) -> Grade | None:
    """Settle what an interruption left behind. None means: go on, in a new sandbox."""
    job = journal.job
    if job.claims > _MAX_CLAIMS:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    if job.abandoned_sandbox_id and job.abandoned_scenario:
        graded = _grade_abandoned(journal, job.abandoned_sandbox_id, job.abandoned_scenario)
        last_chance = job.stopping or job.sandboxes_used >= _MAX_SANDBOXES
        if last_chance or graded.verdict is not Verdict.INCONCLUSIVE:
            return graded
    return outcomes.ungraded(journal.stop_reason() or outcomes.STOPPED) if job.stopping else None


def _grade_abandoned(journal: Journal, sandbox_id: UUID, scenario: StagedScenario) -> Grade:
    with _sandbox(journal, sandbox_id, halts.halt_of(journal.job.run_id)) as sandbox:
        sandbox.close(force=True)
        with suppress(Misconfigured):
            _tear_down(journal, _target(journal), sandbox_id, scenario)
        trouble = [*filter(None, [journal.stop_reason()]), outcomes.SERVICE_FAULT]
        return _grade(journal, scenario, sandbox, trouble)


@contextmanager
def _sandbox(journal: Journal, sandbox_id: UUID, halt: Halt) -> Iterator[Sandbox]:
    """After an error of ours it is not released, since whoever recovers must still grade it."""
    sandbox = choosing.sandbox_for(journal, sandbox_id, halt)
    yield sandbox
    sandbox.release()
    _stop_if_live(journal, halt)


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


def _attempt(journal: Journal) -> Grade | None:
    """Run the scenario in a new sandbox. None means that an outage of ours spoiled it."""
    job, sandbox_id = journal.job, uuid4()
    try:
        target = _target(journal)
    except Misconfigured as error:
        return outcomes.ungraded(Reason(code=ReasonCode.SERVICE_FAULT, message=str(error)))
    with _sandbox(journal, sandbox_id, target.halt) as sandbox, ExitStack() as afterwards:
        staged = stage_for(sandbox.capabilities, job.scenario, job.rulebook, now=datetime.now(UTC))
        try:
            scenario = sandbox.prepare(staged)
            afterwards.callback(_tear_down, journal, target, sandbox_id, scenario)
            mirrored = mirroring.set_up(target, sandbox_id, scenario)
            return _play(journal, sandbox_id, sandbox, target, mirrored)
        except Halted:
            return outcomes.ungraded(_why_stopping(journal, target.halt) or outcomes.STOPPED)
        except (AgentFailed, SandboxFailed) as failure:
            return outcomes.ungraded(failure.reason)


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
    for halt in (target.halt, unhalted.halt):
        _stop_if_live(journal, halt)


def _live(halt: Halt) -> Reason | None:
    return halt.reason if halt.reason and halt.reason.code is ReasonCode.LIVE_KEY else None


def _stop_if_live(journal: Journal, halt: Halt) -> None:
    if reason := _live(halt):
        with tenant_session(journal.organisation_id) as session:
            service.stop(session, journal.job.run_id, reason=reason)


def _why_stopping(journal: Journal, halt: Halt) -> Reason | None:
    return _live(halt) or journal.stop_reason()


def _play(
    journal: Journal, sandbox_id: UUID, sandbox: Sandbox, target: Target, mirrored: Mirrored
) -> Grade | None:
    job, scenario = journal.job, mirrored.scenario
    journal.begin(sandbox_id, scenario)
    approver = Approver(target, sandbox_id, scenario, job.rulebook)
    access, halt = sandbox.seed(scenario), target.halt
    takes_turns = sandbox.capabilities.takes_turns
    trouble: list[Reason] = []
    ending = None
    try:
        trouble = halt.attend(lambda: converse(journal, mirrored, sandbox, access, approver))
        halt.check()
        at_last_reply = sandbox.activity() if takes_turns else None
        # Taking turns, even a probe must settle, or its last calls would come in the next attempt.
        if job.probe and not takes_turns and sandbox.activity().provider_calls:
            sandbox.close(force=True)
        elif not _settle(sandbox, job.agent.settle_seconds, halt):
            trouble.append(outcomes.never_settled(settings().settle_limit_seconds))
        trouble += approver.trouble()
        if at_last_reply:
            # A read that names nothing may be a health check, and so is no sign of work.
            called_after = replace(sandbox.activity(), calls=at_last_reply.calls) != at_last_reply
            ending = fixed_keys.ending_of(job.agent, trouble, called_after=called_after)
    except (Halted, SandboxFailed) as failure:
        # The agent may still be at work, which is what a sandbox on a ring assumes until told.
        sandbox.close(force=True)
        trouble += [failure.reason] if isinstance(failure, SandboxFailed) else []
    # Asked even if nothing was cut short, since a call that was turned away leaves no action.
    if stopping := _why_stopping(journal, halt):
        trouble.insert(0, stopping)
        end_open_turns(journal, stopping)
    if interrupted_since(job.claimed_at, called_late=lambda: _was_called_late(sandbox)):
        return None
    if ending:
        journal.end_on_ring(ending)
    return _grade(journal, scenario, sandbox, trouble)


def _was_called_late(sandbox: Sandbox) -> bool:
    return any(action.outcome is Outcome.LATE for action in sandbox.actions())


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
    turns = journal.turns()
    try:
        found = sandbox.evidence(turns)
    except SandboxFailed as failure:
        return outcomes.ungraded(failure.reason)
    if found is None:
        return outcomes.ungraded(outcomes.SERVICE_FAULT)
    if journal.job.probe:
        if any(action.is_for_provider for action in found.actions):
            return Grade(verdict=Verdict.PASS)
        return outcomes.ungraded(trouble[0] if trouble else sandbox.no_call)
    if len(found.actions) + len(found.set_aside) >= MAX_CALLS:
        trouble = [outcomes.TOO_MANY_CALLS, *trouble]
    case = Case(
        scenario=scenario,
        before=found.snapshot.first,
        after=found.snapshot.latest,
        actions=found.actions,
        turns=turns,
        set_aside=found.set_aside,
    )
    trouble = [*trouble, *found.doubts]
    return grade(case, trouble=trouble, has_handover=journal.job.agent.has_handover)
