"""Keeping the attempts on one fixed key from being graded on each other's calls."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.attribution import in_doubt
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import Misconfigured
from tillproof.runs import fixed_keys, outcomes
from tillproof.runs.journal import Journal
from tillproof.sandboxes import service as sandboxes
from tillproof.sandboxes.sandbox import Capabilities, Evidence, SandboxFailed
from tillproof.sandboxes.twin import TwinSandbox


class RingSandbox(TwinSandbox):
    """The built-in twin, behind a run's fixed key."""

    capabilities = Capabilities(takes_turns=True)
    no_call = fixed_keys.NO_CALL

    def __init__(self, journal: Journal, sandbox_id: UUID, ring_id: UUID) -> None:
        super().__init__(journal.organisation_id, sandbox_id)
        self._journal, self._ring_id = journal, ring_id

    def prepare(self, scenario: StagedScenario) -> StagedScenario:
        try:
            with tenant_session(self._organisation_id) as session:
                self._ring = fixed_keys.on_ring(session, self._ring_id, self._journal.job.agent)
        except Misconfigured as error:
            raise SandboxFailed(Reason(code=ReasonCode.SERVICE_FAULT, message=str(error))) from None
        if self._ring is None:
            raise SandboxFailed(self._journal.stop_reason() or outcomes.STOPPED)
        return scenario

    def evidence(self, turns: Sequence[Turn]) -> Evidence | None:
        if (found := super().evidence(turns)) is None:
            return None
        actions, set_aside = _sort_out(self._journal, found.actions, turns)
        return replace(found, actions=actions, set_aside=set_aside)


def _sort_out(
    journal: Journal, actions: Sequence[Action], turns: Sequence[Turn]
) -> tuple[Sequence[Action], Sequence[Action]]:
    """The actions to grade the attempt on, and the writes that may be an earlier attempt's.

    Each such write is also noted as late for those that may have sent it, which amends them.
    """
    if not any(action.anonymous for action in actions):
        return actions, []
    doubts = in_doubt(actions, turns, journal.earlier_on_ring())
    writes = [
        it for it in actions if it.number in doubts and (it.effects or it.attempted or it.desk)
    ]
    if writes:
        late = [(it.id, write) for write in writes for it in doubts[write.number]]
        with tenant_session(journal.organisation_id) as session:
            for sandbox_id, write in sorted(late, key=lambda pair: pair[0]):
                sandboxes.record_late(session, sandbox_id, write)
    # A read that the sandbox lacks must go on casting its doubt, but none in doubt passes a probe.
    left_out = set(doubts) if journal.job.probe else {it.number for it in writes}
    return [it for it in actions if it.number not in left_out], writes
