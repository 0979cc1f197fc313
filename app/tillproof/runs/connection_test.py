"""The connection probe's conversation outside any run, with all that passed and what to fix."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from uuid import UUID, uuid4

from anyio import to_thread

from tillproof.accounts.access import Caller
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentSettings, Policy
from tillproof.connectors.advice import suited
from tillproof.connectors.connector import AgentFailed, Context
from tillproof.connectors.diagnosis import diagnose, explained
from tillproof.connectors.factory import connector_for, line_to
from tillproof.connectors.findings import Fault, finding
from tillproof.connectors.halting import Halt
from tillproof.connectors.recording import (
    Recorder,
)
from tillproof.connectors.target import Target
from tillproof.core.evidence.actions import Outcome
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.hooks import mirroring
from tillproof.hooks.approving import Approver
from tillproof.hooks.mirroring import Mirrored
from tillproof.infra import live_keys, rate_limits
from tillproof.infra.errors import ServiceError
from tillproof.infra.shares import WaitingRoom
from tillproof.runs import choosing
from tillproof.runs.connection_report import ConnectionTest, by_turn, redacted, tested
from tillproof.runs.conversation import Conversation
from tillproof.runs.service import NeedsRelay
from tillproof.sandboxes.fitting import line_up_for, stage_for
from tillproof.sandboxes.sandbox import Sandbox, SandboxFailed

DEADLINE_SECONDS = 90
RATE = "10/minute"
MAX_PER_ORGANISATION = 3
_POLL_SECONDS = 0.2
_TEAR_DOWN_SECONDS = 10


class TooManyAtOnce(ServiceError):
    code, status = "connection_tests_busy", 429
    headers = {"Retry-After": "10"}

    def __init__(self) -> None:
        super().__init__("Other connection tests are still under way. Try again in a moment.")


_room = WaitingRoom(usual=24, each=MAX_PER_ORGANISATION, refusal=TooManyAtOnce)


async def perform(caller: Caller, agent_id: UUID) -> ConnectionTest:
    """Test on threads of its own and outside any transaction, so that no page waits on an agent."""
    agent, rules = await to_thread.run_sync(_admit, caller, agent_id)
    return await _room.run(caller.organisation_id, partial(_play_and_note, caller, agent, rules))


def play(agent: Agent, rules: Rulebook, *, within_seconds: float) -> ConnectionTest:
    """Hold the conversation in a new sandbox, which is closed afterwards."""
    settings, sandbox_id = choosing.settings_of(agent), uuid4()
    target = Target.unsealed(
        agent.organisation_id,
        settings,
        headers=agent.sealed_headers,
        signing_secret=agent.sealed_signing_secret,
    )
    test = ConnectionTest(connected=False, sandbox_reached=False, findings=[], turns=[])
    failures, scenario = [], None
    with choosing.sandbox_for_test(agent, sandbox_id, target.halt) as sandbox:
        try:
            scenario = sandbox.prepare(_probe(sandbox, rules))
            timed = replace(target, deadline=time.monotonic() + within_seconds)
            mirrored = mirroring.set_up(timed, sandbox_id, scenario)
            approver = Approver(timed, sandbox_id, scenario, rules)
            test = _converse(mirrored, rules, sandbox, approver)
            failures += approver.trouble()
        except AgentFailed as failure:
            failures.append(failure.reason)
        except SandboxFailed as failure:
            test.findings.append(finding(Fault.CONNECTED_SANDBOX, failure.reason.message))
    soon = replace(target, deadline=time.monotonic() + _TEAR_DOWN_SECONDS, halt=Halt())
    failures += filter(None, [mirroring.tear_down(soon, sandbox_id, scenario)] if scenario else [])
    if live_keys.SEEN in failures:
        # Nothing that passed is shown, since a key may lie in it in pieces.
        seen = [finding(Fault.LIVE_KEY, live_keys.SEEN.message)]
        return ConnectionTest(connected=False, sandbox_reached=False, findings=seen, turns=[])
    test.findings += [finding(Fault.HOOK_FAILED, reason.message) for reason in failures]
    test.connected &= not failures
    return test


def _admit(caller: Caller, agent_id: UUID) -> tuple[Agent, Rulebook]:
    with caller.session() as session:
        agent = agents.get_agent(session, agent_id)
        rules = agents.current_rulebook(session, agent).rules
    if agent.relay_only:
        raise NeedsRelay
    rate_limits.spend("connection tests", str(caller.organisation_id), RATE)
    return agent, rules


def _play_and_note(caller: Caller, agent: Agent, rules: Rulebook) -> ConnectionTest:
    test = play(agent, rules, within_seconds=DEADLINE_SECONDS)
    with caller.session() as session:
        agents.note_connection_test(session, agent, connected=test.connected)
    return test


def _converse(
    mirrored: Mirrored, rules: Rulebook, sandbox: Sandbox, approver: Approver
) -> ConnectionTest:
    scenario, agent, deadline = mirrored.scenario, mirrored.target.agent, mirrored.target.deadline
    access = sandbox.seed(scenario)
    line = line_to(mirrored.target)
    redactor = line.redactor
    recorder = Recorder(
        transport=line.transport,
        credentials=mirrored.target.credentials,
        sandbox_key=access.api_key,
        redactor=redactor,
        recorded=[],
    )
    turns: list[Turn] = []
    calls_before: list[int] = []
    requests_before: list[int] = []

    def save_turn(turn: Turn) -> bool:
        if turn.ended_at:
            turns.append(turn)
        elif turns and (_has_passed(deadline) or sandbox.activity().live_key_seen):
            return False
        elif len(calls_before) == len(turns):
            calls_before.append(len(sandbox.actions()))
            requests_before.append(len(recorder.recorded))
        return True

    conversation = Conversation(
        number=1,
        scenario=scenario,
        sandbox=sandbox,
        connector=approver.beside(connector_for(replace(line, transport=recorder))),
        save_turn=save_turn,
        probe=True,
        settle_seconds=agent.settle_seconds,
        deadline=deadline,
    )
    context = Context(
        conversation_id=str(uuid4()),
        customer=scenario.customer,
        policy=Policy(rules=rules),
        sandbox=access,
        variables=mirrored.variables,
    )
    try:
        ending, failure = conversation.hold_or_raise(context), None
    except AgentFailed as failed:
        ending, failure = failed.reason, failed
    mirrored.target.halt.check()
    if failure and not recorder.recorded:
        return _unsent(failure, agent)
    last, out_of_time = recorder.recorded[-1], ending is not None and _has_passed(deadline)
    if last.reply and last.reply.status < 300:
        _await_a_call(sandbox, until=min(deadline, time.monotonic() + agent.settle_seconds))
    sandbox.close(force=True)
    if sandbox.activity().live_key_seen:
        mirrored.target.halt.call_and_raise(live_keys.SEEN)
    actions = [redacted(it, redactor) for it in sandbox.actions() if it.outcome is not Outcome.LATE]
    findings = diagnose(
        last, ending, actions, api_base=access.api_base, out_of_time=out_of_time, failure=failure
    )
    requests, calls = by_turn(recorder.recorded, requests_before), by_turn(actions, calls_before)
    return ConnectionTest(
        connected=all(it.code is Fault.SANDBOX_GAP for it in findings),
        sandbox_reached=any(action.is_for_provider for action in actions),
        findings=suited(findings, agent, failure),
        turns=[tested(*turn) for turn in zip(turns, requests, calls, strict=True) if turn[1]],
    )


def _unsent(failure: AgentFailed, agent: AgentSettings) -> ConnectionTest:
    findings = suited([explained(failure)], agent, failure)
    return ConnectionTest(connected=False, sandbox_reached=False, findings=findings, turns=[])


def _probe(sandbox: Sandbox, rules: Rulebook) -> StagedScenario:
    now, able = datetime.now(UTC), sandbox.capabilities
    lineup = line_up_for(able, list(templates().values()), rules, now=now).lineup
    if lineup.probe is None:
        message = f"No plain request can be staged there. {lineup.entries[0].skip_reason}"
        raise SandboxFailed(Reason(code=ReasonCode.SANDBOX_GAP, message=message))
    return stage_for(able, lineup.probe, rules, now=now)


def _has_passed(deadline: float) -> bool:
    # A turn's time limit is rounded to a tenth of a second.
    return time.monotonic() >= deadline - 0.1


def _await_a_call(sandbox: Sandbox, *, until: float) -> None:
    """Some agents reply first and act afterwards."""
    while not sandbox.activity().provider_calls and (left := until - time.monotonic()) > 0:
        time.sleep(min(left, _POLL_SECONDS))
