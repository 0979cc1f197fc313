from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.auth import MayConfigure
from tillproof.agents import service as agents
from tillproof.agents.hook_urls import HookUrls
from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentChanges
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render

router = APIRouter(prefix="/agents/{agent_id}/hooks")


@router.get("")
def hooks_page(request: Request, caller: MayConfigure, agent_id: UUID) -> Response:
    with caller.session() as session:
        agent = agents.get_agent(session, agent_id)
    return _page(request, agent, Form(dict(agent.hooks)))


@router.post("")
def save_hooks(request: Request, caller: MayConfigure, agent_id: UUID, form: Submitted) -> Response:
    with caller.session() as session:
        agent = agents.get_agent(session, agent_id)
    with form, caller.session() as session:
        agents.change_agent(session, agent_id, AgentChanges(hooks=form.parse(HookUrls)))
        return redirect(f"/agents/{agent_id}", "The hooks are saved.")
    return _page(request, agent, form)


def _page(request: Request, agent: Agent, form: Form) -> Response:
    return render(request, "hooks/edit.html", status=form.status, agent=agent, form=form)
