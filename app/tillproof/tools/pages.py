"""Testing a prompt before any agent exists."""

from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure
from tillproof.agents import service as agents
from tillproof.agents.models import Agent, Protocol
from tillproof.infra.errors import NotFound
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.tools import prompt_form
from tillproof.tools.catalogue import TOOLS

router = APIRouter()


@router.get("/prompts/new")
def new_prompt_page(request: Request, _: MayConfigure) -> Response:
    return _page(request, prompt_form.blank(), agent=None)


@router.post("/prompts/new")
def add_prompt(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        agent = agents.create_agent(session, prompt_form.read_new(form))
        return redirect(f"/agents/{agent.id}", "Saved. Next, test the connection.")
    prompt_form.ask_for_key_again(form)
    return _page(request, form, agent=None)


@router.get("/agents/{agent_id}/prompt")
def edit_prompt_page(request: Request, caller: MayConfigure, agent_id: UUID) -> Response:
    agent = _prompt(caller, agent_id)
    return _page(request, prompt_form.filled(agent), agent=agent)


@router.post("/agents/{agent_id}/prompt")
def edit_prompt(
    request: Request, caller: MayConfigure, agent_id: UUID, form: Submitted
) -> Response:
    agent = _prompt(caller, agent_id)
    with form, caller.session() as session:
        agents.change_agent(session, agent_id, prompt_form.read_changes(form, agent))
        return redirect(f"/agents/{agent_id}", "Saved.")
    prompt_form.ask_for_key_again(form)
    return _page(request, form, agent=agent)


def _prompt(caller: Caller, agent_id: UUID) -> Agent:
    with caller.session() as session:
        agent = agents.get_agent(session, agent_id)
    if agent.protocol is not Protocol.PROMPT:
        raise NotFound("agent")
    return agent


def _page(request: Request, form: Form, *, agent: Agent | None) -> Response:
    return render(
        request,
        "tools/prompt.html",
        status=form.status,
        form=form,
        agent=agent,
        tools=TOOLS.values(),
    )
