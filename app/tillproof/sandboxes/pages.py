from urllib.parse import urlsplit
from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead, MayRun
from tillproof.agents import service as agents
from tillproof.agents.schemas import AgentChanges
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.settings import settings
from tillproof.runs import revocation
from tillproof.sandboxes import keys
from tillproof.sandboxes.schemas import NewSandboxKey

_KEYS = "/agents/{agent_id}/keys"
router = APIRouter()


@router.get(_KEYS)
def sandbox_keys_page(request: Request, caller: MayRead, agent_id: UUID) -> Response:
    return _list(request, caller, agent_id, Form())


@router.post(_KEYS)
def make_sandbox_key(
    request: Request, caller: MayConfigure, agent_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        agent = agents.get_agent(session, agent_id)
        key = keys.make_key(session, agent.id, form.parse(NewSandboxKey))
        base = urlsplit(key.api_base)
        port = base.port or (443 if base.scheme == "https" else 80)
        # Not a redirect, which would have to keep the key somewhere on the way.
        return render(request, "sandboxes/new_key.html", agent=agent, key=key, base=base, port=port)
    return _list(request, caller, agent_id, form)


@router.post(f"{_KEYS}/switch")
def switch_fixed_keys(
    request: Request, caller: MayConfigure, agent_id: UUID, form: Submitted
) -> Response:
    fixed = form.checked("fixed_keys")
    with form, caller.session() as session:
        agents.change_agent(session, agent_id, AgentChanges(fixed_keys=fixed))
        notice = "a fixed key" if fixed else "a new key for each attempt"
        return redirect(_KEYS.format(agent_id=agent_id), f"New runs will use {notice}.")
    return _list(request, caller, agent_id, form)


@router.post(_KEYS + "/{sandbox_key_id}/revoke")
def revoke_sandbox_key(caller: MayConfigure, agent_id: UUID, sandbox_key_id: UUID) -> Response:
    with caller.session() as session:
        stopped = revocation.revoke_key(session, agent_id, sandbox_key_id)
    notice = "The key is revoked, and no longer works."
    if stopped:
        notice += " The runs that were under way have been stopped."
    return redirect(_KEYS.format(agent_id=agent_id), notice)


@router.post("/key-leases/{lease_id}/release")
def release_key_lease(caller: MayRun, lease_id: UUID) -> Response:
    with caller.session() as session:
        lease = revocation.release_lease(session, lease_id)
    return redirect(_KEYS.format(agent_id=lease.agent_id), "The lease is released.")


def _list(request: Request, caller: Caller, agent_id: UUID, form: Form) -> Response:
    with caller.session() as session:
        agent = agents.get_agent(session, agent_id)
        found, leases = keys.list_keys(session, agent.id), keys.working_leases(session, agent.id)
    return render(
        request,
        "sandboxes/keys.html",
        status=form.status,
        form=form,
        agent=agent,
        takes_keys=keys.takes_keys(agent),
        working=[key for key in found if not key.revoked_at],
        revoked=[key for key in found if key.revoked_at],
        leases=leases,
        api_base=settings().sandbox_base,
    )
