"""Keeping the attempts on one fixed key from being graded on each other's calls."""

from collections.abc import Sequence

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.attribution import in_doubt
from tillproof.infra.database import tenant_session
from tillproof.runs.journal import Journal
from tillproof.sandboxes import service as sandboxes


def sort_out(
    journal: Journal, actions: list[Action], turns: Sequence[Turn]
) -> tuple[list[Action], list[Action]]:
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
