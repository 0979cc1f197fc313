"""Fixed keys, on rings. Every key of a ring leads to the ring's one open sandbox.

An agent's own keys share a ring, so it does not matter which of them the agent was given. A lease
is a ring with one key. Whatever changes a ring holds the organisation's limits lock.
"""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents import service as agents
from tillproof.agents.models import Agent, Protocol
from tillproof.agents.schemas import AgentChanges
from tillproof.billing import plans
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import NotFound, ServiceError
from tillproof.infra.secrets import decrypt, digest, encrypt, new_key
from tillproof.infra.settings import settings
from tillproof.infra.tables import among
from tillproof.sandboxes.models import KeyRing, SandboxKey
from tillproof.sandboxes.sandbox import KEY_PREFIX, Access
from tillproof.sandboxes.schemas import KeyLease, MadeKey, NewKeyLease, NewSandboxKey, SandboxKeyOut

MAX_KEYS = 5
MAX_LEASES = 50
_REVOKED_SHOWN = 20
_ENDED_LEASES_KEPT_FOR = timedelta(days=1)


class TooManyKeys(ServiceError):
    code, status = "too_many_sandbox_keys", 409


class TooManyLeases(ServiceError):
    code, status = "too_many_key_leases", 409


class NeedsNoKey(ServiceError):
    code, status = "needs_no_sandbox_key", 409


def takes_keys(agent: Agent) -> bool:
    """False where Tillproof itself makes the agent's Stripe calls."""
    return not agent.sample and agent.protocol is not Protocol.PROMPT


def make_key(session: Session, agent_id: UUID, new: NewSandboxKey) -> MadeKey:
    """An agent that had no working key is switched to fixed keys."""
    plans.lock_limits(session)
    agent = agents.get_agent(session, agent_id)
    if not takes_keys(agent):
        raise NeedsNoKey("Tillproof makes this agent's Stripe calls itself, so it needs no key.")
    ring = own_ring(session, agent.id) or _add_ring(session, agent, minutes=None)
    working = working_keys(session, ring.id)
    if len(working) >= MAX_KEYS:
        raise TooManyKeys(f"An agent has at most {MAX_KEYS} sandbox keys. Revoke one first.")
    if not working:
        agents.change_agent(session, agent.id, AgentChanges(fixed_keys=True))
    key, access = _add_key(session, ring, new.name)
    audit.record(session, "sandbox_key.created", key.name, agent=agent.name, ending=key.last_four)
    return MadeKey(**dict(SandboxKeyOut.model_validate(key)), **_fields(access))


def list_keys(session: Session, agent_id: UUID) -> list[SandboxKey]:
    """The working keys, and then the last few that were revoked."""
    if (ring := own_ring(session, agents.get_agent(session, agent_id).id)) is None:
        return []
    revoked = select(SandboxKey).where(
        SandboxKey.key_ring_id == ring.id, SandboxKey.revoked_at.is_not(None)
    )
    latest = revoked.order_by(SandboxKey.revoked_at.desc()).limit(_REVOKED_SHOWN)
    return [*working_keys(session, ring.id), *session.scalars(latest)]


def lock_key(session: Session, agent_id: UUID, key_id: UUID) -> SandboxKey:
    ring = own_ring(session, agents.get_agent(session, agent_id).id)
    query = select(SandboxKey).filter_by(id=key_id, key_ring_id=ring and ring.id)
    if key := session.scalar(query.with_for_update(key_share=True)):
        return key
    raise NotFound("sandbox key")


def working_keys(session: Session, ring_id: UUID) -> Sequence[SandboxKey]:
    query = select(SandboxKey).filter_by(key_ring_id=ring_id, revoked_at=None)
    return session.scalars(query.order_by(SandboxKey.created_at.desc())).all()


def key_in_use(session: Session, ring_id: UUID) -> str | None:
    """The working key that the agent last called with, or else the newest."""
    query = select(SandboxKey.sealed_key).filter_by(key_ring_id=ring_id, revoked_at=None)
    order = (SandboxKey.last_used_at.desc().nulls_last(), SandboxKey.created_at.desc())
    sealed = session.scalar(query.order_by(*order).limit(1))
    return decrypt(sealed, organisation_id=tenant_of(session)).decode() if sealed else None


def own_ring(session: Session, agent_id: UUID) -> KeyRing | None:
    query = select(KeyRing).filter_by(organisation_id=tenant_of(session), agent_id=agent_id)
    return session.scalar(query.filter_by(expires_at=None))


def lease(session: Session, agent_id: UUID, new: NewKeyLease) -> KeyLease:
    plans.lock_limits(session)
    agent = agents.get_agent(session, agent_id)
    leases = _leases(session).with_only_columns(KeyRing.id)
    working = func.key_ring_works(KeyRing.id)
    long_over = leases.where(KeyRing.expires_at < func.now() - _ENDED_LEASES_KEPT_FOR, ~working)
    session.execute(delete(KeyRing).where(among(KeyRing.id, long_over)))
    if len(session.scalars(leases.filter_by(released_at=None).where(working)).all()) >= MAX_LEASES:
        raise TooManyLeases(
            f"An organisation holds at most {MAX_LEASES} key leases at once. Release each when "
            "its job ends, or wait for one to expire."
        )
    ring = _add_ring(session, agent, minutes=new.minutes)
    _, access = _add_key(session, ring, "Lease")
    audit.record(session, "key_lease.created", agent.name, lease=ring.id, minutes=new.minutes)
    return KeyLease.model_validate({"id": ring.id, "expires_at": ring.expires_at} | _fields(access))


def working_leases(session: Session, agent_id: UUID) -> Sequence[KeyRing]:
    query = _leases(session).filter_by(agent_id=agent_id, released_at=None)
    working = query.where(func.key_ring_works(KeyRing.id))
    return session.scalars(working.order_by(KeyRing.created_at.desc())).all()


def find_lease(session: Session, lease_id: UUID) -> KeyRing | None:
    return session.scalar(_leases(session).filter_by(id=lease_id))


def works(session: Session, ring: KeyRing) -> bool:
    return bool(session.scalar(select(func.key_ring_works(ring.id))))


def _leases(session: Session) -> Select[KeyRing]:
    query = select(KeyRing).filter_by(organisation_id=tenant_of(session))
    return query.where(KeyRing.expires_at.is_not(None))


def _add_ring(session: Session, agent: Agent, *, minutes: int | None) -> KeyRing:
    ring = KeyRing(organisation_id=agent.organisation_id, agent_id=agent.id)
    if minutes:
        ring.expires_at = func.now() + timedelta(minutes=minutes)
    session.add(ring)
    session.flush()
    return ring


def _add_key(session: Session, ring: KeyRing, name: str) -> tuple[SandboxKey, Access]:
    secret = new_key(KEY_PREFIX, ring.organisation_id)
    key = SandboxKey(
        organisation_id=ring.organisation_id,
        key_ring_id=ring.id,
        name=name,
        key_hash=digest(secret),
        sealed_key=encrypt(secret.encode(), organisation_id=ring.organisation_id),
        last_four=secret[-4:],
    )
    session.add(key)
    session.flush()
    return key, Access(api_base=settings().sandbox_base, api_key=secret)


def _fields(access: Access) -> dict[str, str]:
    return {"api_key": access.api_key, "api_base": access.api_base, "mcp_url": access.mcp_url}
