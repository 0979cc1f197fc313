"""Which fixed keys a run or a connection test uses, and how long they rest after an attempt."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentSettings
from tillproof.billing import plans
from tillproof.core.documents import Mistake
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.runs.models import Attempt, Run
from tillproof.sandboxes import keys
from tillproof.sandboxes.models import KeyRing, SandboxRow
from tillproof.sandboxes.sandbox import Sandbox
from tillproof.sandboxes.twin import Ending, OnRing, TwinSandbox

NO_CALL = Reason(
    code=ReasonCode.AGENT_NOT_WIRED,
    message="The agent replied, but made no Stripe call about this customer on its fixed key. "
    "Likely causes: its Stripe host and key are not the sandbox's, or it was not restarted with "
    "them; its key was revoked, or is another agent's or another lease's; it cannot reach that "
    "host; or it has no tool for this request.",
)
_LONG_REST_SECONDS = 60
_SHORT_REST_SECONDS = 5
_ENDED_IN_GOOD_ORDER = {
    ReasonCode.CUSTOMER_UNANSWERED,
    ReasonCode.CUSTOMER_OFF_SCRIPT,
    ReasonCode.STOPPED,
}
# Most likely the agent has finished, or never began. A proxy may have given up before it, though.
_ENDED_ABRUPTLY = {
    ReasonCode.AGENT_UNREACHABLE,
    ReasonCode.AGENT_ERROR,
    ReasonCode.AGENT_BAD_REPLY,
    ReasonCode.AGENT_REPLY_TOO_LARGE,
}
# Longer than any connection test, so that only the death of its process lets this run out.
_TEST_HOLDS_FOR = timedelta(seconds=150)
_ABANDONED_AFTER = timedelta(hours=1)


class NoSandboxKey(ServiceError):
    code, status = "no_sandbox_key", 409

    def __init__(self) -> None:
        super().__init__(
            "This agent uses fixed sandbox keys, and has none that works. Make one on its "
            "Sandbox keys page, lease one, or switch fixed keys off."
        )


class LeaseEnded(ServiceError):
    code, status = "key_lease_ended", 409


class KeyBusy(ServiceError):
    code, status = "sandbox_key_busy", 409


def ring_for(session: Session, agent: Agent, lease_id: UUID | None = None) -> KeyRing | None:
    """The ring to use, or None for a new key with each attempt. Hold the limits lock."""
    if lease_id:
        ring = keys.find_lease(session, lease_id)
        if ring is None or ring.agent_id != agent.id:
            raise InvalidInput(Mistake("key_lease_id", "This agent has no such key lease"))
        if not keys.works(session, ring):
            ended = "been released" if ring.released_at else "expired"
            raise LeaseEnded(f"This key lease has {ended}. Lease a new key for the agent.")
        return ring
    if not (agent.fixed_keys and keys.takes_keys(agent)):
        return None
    ring = keys.own_ring(session, agent.id)
    if ring is None or not keys.working_keys(session, ring.id):
        raise NoSandboxKey
    return ring


def on_ring(session: Session, ring_id: UUID, agent: AgentSettings) -> OnRing | None:
    """How to seed a sandbox on the ring. None if its last key has been revoked."""
    api_key = keys.key_in_use(session, ring_id)
    return OnRing(ring_id, api_key, cut_off(agent)) if api_key else None


def cut_off(agent: AgentSettings) -> Ending:
    """How a sandbox has ended unless we learn better, as we do not after a crash."""
    return Ending(left_working=True, rest_seconds=min(agent.timeout_seconds, _LONG_REST_SECONDS))


def ending_of(agent: AgentSettings, trouble: Sequence[Reason], *, called_after: bool) -> Ending:
    """`called_after` says that the agent called its sandbox after its last reply."""
    codes = {reason.code for reason in trouble} - _ENDED_IN_GOOD_ORDER
    if codes - _ENDED_ABRUPTLY:
        return cut_off(agent)
    rest_seconds = min(agent.timeout_seconds, _SHORT_REST_SECONDS) if codes else 0
    return Ending(left_working=called_after or bool(codes), rest_seconds=rest_seconds)


@contextmanager
def sandbox_for_test(agent: Agent, sandbox_id: UUID) -> Iterator[Sandbox]:
    """A sandbox for a connection test to seed. Raises if the agent's key is missing or busy.

    One on a fixed key is kept, closed, so that its stragglers are known for its own.
    """
    with tenant_session(agent.organisation_id) as session:
        ring = _hold_for_test(session, agent)
    sandbox, began = TwinSandbox(agent.organisation_id, sandbox_id, ring), time.monotonic()
    try:
        yield sandbox
    finally:
        with tenant_session(agent.organisation_id) as session:
            _remove_test_sandboxes(session, None if ring else sandbox_id)
            if ring:
                _free_after_test(session, agent, ring, sandbox_id, time.monotonic() - began)


def close_left_open(session: Session, ring_id: UUID) -> None:
    left_open = update(SandboxRow).filter_by(key_ring_id=ring_id, closed_at=None)
    session.execute(left_open.values(closed_at=func.clock_timestamp()))


def _hold_for_test(session: Session, agent: Agent) -> OnRing | None:
    if agent.fixed_keys:
        plans.lock_limits(session)
    if (ring := ring_for(session, agent)) is None:
        return None
    if session.scalar(
        select(exists().where(Run.key_ring_id == ring.id, Run.finished_at.is_(None)))
    ):
        raise KeyBusy("A run is using this agent's sandbox key. Test again when it has finished.")
    free = update(KeyRing).where(
        KeyRing.id == ring.id, (KeyRing.tested_until > func.now()).is_not(True)
    )
    if not session.scalar(
        free.values(tested_until=func.now() + _TEST_HOLDS_FOR).returning(KeyRing.id)
    ):
        raise KeyBusy("Another connection test is using this agent's sandbox key. Try again soon.")
    close_left_open(session, ring.id)
    return on_ring(session, ring.id, AgentSettings.model_validate(agent))


def _free_after_test(
    session: Session, agent: Agent, ring: OnRing, sandbox_id: UUID, seconds: float
) -> None:
    own = update(SandboxRow).filter_by(id=sandbox_id)
    session.execute(own.filter_by(closed_at=None).values(closed_at=func.clock_timestamp()))
    if seconds < ring.ending.rest_seconds:
        # Too short to have timed out. But a test does not wait for the agent to settle.
        rest = timedelta(seconds=agent.settle_seconds)
        session.execute(own.values(left_working=False, rest=rest))
    session.execute(update(KeyRing).filter_by(id=ring.id).values(tested_until=None))


def _remove_test_sandboxes(session: Session, sandbox_id: UUID | None) -> None:
    """With any that a web process left open when it died in the middle of a test."""
    abandoned = (
        SandboxRow.holds_state
        & SandboxRow.closed_at.is_(None)
        & SandboxRow.expires_at.is_(None)
        & (SandboxRow.created_at < func.now() - _ABANDONED_AFTER)
        & ~exists().where(Attempt.sandbox_id == SandboxRow.id)
    )
    session.execute(delete(SandboxRow).where((SandboxRow.id == sandbox_id) | abandoned))
