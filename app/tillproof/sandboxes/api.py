from uuid import UUID

from fastapi import APIRouter

from tillproof.accounts.auth import KeyToConfigure, KeyToRead, KeyToRun
from tillproof.infra.paging import Page
from tillproof.runs import revocation
from tillproof.sandboxes import keys
from tillproof.sandboxes.schemas import KeyLease, MadeKey, NewKeyLease, NewSandboxKey, SandboxKeyOut

router = APIRouter(tags=["Sandbox keys"])


@router.post("/agents/{agent_id}/sandbox-keys", status_code=201)
def make_sandbox_key(
    caller: KeyToConfigure, agent_id: UUID, new: NewSandboxKey | None = None
) -> MadeKey:
    """A Stripe key to set once in the agent. Its first switches the agent to `fixed_keys`."""
    with caller.session() as session:
        return keys.make_key(session, agent_id, new or NewSandboxKey())


@router.get("/agents/{agent_id}/sandbox-keys")
def list_sandbox_keys(caller: KeyToRead, agent_id: UUID) -> Page[SandboxKeyOut]:
    """The working keys, and then the last few that were revoked."""
    with caller.session() as session:
        found = keys.list_keys(session, agent_id)
        return Page(data=[SandboxKeyOut.model_validate(key) for key in found])


@router.delete("/agents/{agent_id}/sandbox-keys/{sandbox_key_id}", status_code=204)
def revoke_sandbox_key(caller: KeyToConfigure, agent_id: UUID, sandbox_key_id: UUID) -> None:
    """It stops working at once. A run that may be using it is stopped, and cannot pass."""
    with caller.session() as session:
        revocation.revoke_key(session, agent_id, sandbox_key_id)


@router.post("/agents/{agent_id}/key-leases", status_code=201)
def lease_key(caller: KeyToRun, agent_id: UUID, new: NewKeyLease | None = None) -> KeyLease:
    """A key for one CI job's copy of the agent. Launch its runs with `key_lease_id`."""
    with caller.session() as session:
        return keys.lease(session, agent_id, new or NewKeyLease())


@router.delete("/key-leases/{lease_id}", status_code=204)
def release_key(caller: KeyToRun, lease_id: UUID) -> None:
    """End a lease. A run that is still using it is stopped, and cannot pass."""
    with caller.session() as session:
        revocation.release_lease(session, lease_id)
