"""Taking a fixed key or a permission away, and stopping its runs in the same transaction."""

from uuid import UUID

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents.models import Agent
from tillproof.billing import plans
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.infra.errors import NotFound
from tillproof.runs import outcomes, service
from tillproof.runs.models import Run
from tillproof.sandboxes import keys
from tillproof.sandboxes.models import KeyRing
from tillproof.stress import permissions

_KEY_REVOKED = Reason(
    code=ReasonCode.KEY_REVOKED,
    message="One of the agent's sandbox keys was revoked during the run, so the agent may have "
    "been shut out of its sandbox. See that it has a working key, and run it again.",
)
_LEASE_RELEASED = Reason(
    code=ReasonCode.KEY_REVOKED,
    message="The run's key lease was released before the run had finished. Release a lease only "
    "after its runs have ended.",
)


def revoke_key(session: Session, agent_id: UUID, key_id: UUID) -> int:
    """Returns how many runs it stopped. Only a spare that was never used leaves them be."""
    plans.lock_limits(session)
    key = keys.lock_key(session, agent_id, key_id)
    if key.revoked_at:
        return 0
    key.revoked_at = func.now()
    agent = session.get_one(Agent, agent_id)
    audit.record(session, "sandbox_key.revoked", key.name, agent=agent.name, ending=key.last_four)
    if not key.last_used_at and keys.working_keys(session, key.key_ring_id):
        return 0
    return _stop_runs(session, Run.key_ring_id == key.key_ring_id, _KEY_REVOKED)


def release_lease(session: Session, lease_id: UUID) -> KeyRing:
    plans.lock_limits(session)
    if (ring := keys.find_lease(session, lease_id)) is None:
        raise NotFound("key lease")
    if ring.released_at:
        return ring
    ring.released_at = func.now()
    agent = session.get_one(Agent, ring.agent_id)
    audit.record(session, "key_lease.released", agent.name, lease=ring.id)
    _stop_runs(session, Run.key_ring_id == ring.id, _LEASE_RELEASED)
    return ring


def withdraw_permission(session: Session, agent_id: UUID, permission_id: UUID) -> int:
    """Returns how many runs it stopped."""
    permissions.withdraw(session, agent_id, permission_id)
    return _stop_runs(session, Run.permission_id == permission_id, outcomes.PERMISSION_WITHDRAWN)


def _stop_runs(session: Session, which: ColumnElement[bool], reason: Reason) -> int:
    query = select(Run.id).where(which, Run.finished_at.is_(None)).order_by(Run.id)
    # All are locked before any is finished, since finishing one takes the meter's lock.
    run_ids = session.scalars(query.with_for_update(key_share=True)).all()
    for run_id in run_ids:
        service.stop(session, run_id, reason=reason)
    return len(run_ids)
