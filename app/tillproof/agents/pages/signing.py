"""Making, rotating and removing the secret that signs the requests to an agent."""

from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.auth import MayConfigure
from tillproof.agents import service, signing
from tillproof.infra.pages import redirect, render

router = APIRouter()


@router.get("/agents/{agent_id}/signing")
def signing_page(request: Request, caller: MayConfigure, agent_id: UUID) -> Response:
    with caller.session() as session:
        agent = service.get_agent(session, agent_id)
    return render(request, "agents/signing.html", agent=agent, secret=None)


@router.post("/agents/{agent_id}/signing")
def make_secret(request: Request, caller: MayConfigure, agent_id: UUID) -> Response:
    with caller.session() as session:
        secret = signing.make_secret(session, agent_id)
        agent = service.get_agent(session, agent_id)
    return render(request, "agents/signing.html", agent=agent, secret=secret)


@router.post("/agents/{agent_id}/signing/remove")
def remove_secret(caller: MayConfigure, agent_id: UUID) -> Response:
    with caller.session() as session:
        signing.remove_secret(session, agent_id)
    return redirect(f"/agents/{agent_id}/signing", "Requests are no longer signed.")
