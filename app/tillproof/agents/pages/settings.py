"""Connecting, editing and deleting an agent."""

from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.auth import MayConfigure
from tillproof.agents import service, settings_form
from tillproof.agents.pasted_curl import read_curl
from tillproof.agents.presets import PRESETS
from tillproof.agents.schemas import NewSample
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render

router = APIRouter()


@router.get("/agents/new")
def new_agent_page(request: Request, _: MayConfigure, preset: str = "") -> Response:
    return _new_page(request, settings_form.blank(PRESETS.get(preset)))


@router.post("/agents/new/from-curl")
def draft_from_curl(request: Request, _: MayConfigure, form: Submitted) -> Response:
    """Fill the form in. Nothing is saved."""
    try:
        return _new_page(request, settings_form.drafted(read_curl(form.text("curl"))), drafted=True)
    except ValueError as error:
        form.errors["curl"], form.status = str(error), InvalidInput.status
    return _new_page(request, settings_form.blank(), pasted=form)


@router.post("/agents/new")
def connect_agent(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        agent = service.create_agent(session, settings_form.read_new(form))
        step = "run it from where it can be reached" if agent.relay_only else "test the connection"
        return redirect(f"/agents/{agent.id}", f"Saved. Next, {step}.")
    settings_form.ask_for_headers_again(form)
    return _new_page(request, form)


@router.post("/agents/samples")
def add_sample(caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        agent = service.add_sample(session, form.parse(NewSample).name)
        return redirect(f"/agents/{agent.id}", "The sample is ready to test.")
    raise InvalidInput(Mistake("name", "Choose the careful or the careless sample"))


@router.get("/agents/{agent_id}/edit")
def edit_agent_page(request: Request, caller: MayConfigure, agent_id: UUID) -> Response:
    with caller.session() as session:
        agent = service.get_agent(session, agent_id)
    return render(request, "agents/edit.html", agent=agent, form=settings_form.filled(agent))


@router.post("/agents/{agent_id}/edit")
def edit_agent(request: Request, caller: MayConfigure, agent_id: UUID, form: Submitted) -> Response:
    with caller.session() as session:
        agent = service.get_agent(session, agent_id)
    with form, caller.session() as session:
        service.change_agent(session, agent_id, settings_form.read_changes(form, agent))
        return redirect(f"/agents/{agent_id}", "Saved.")
    settings_form.ask_for_headers_again(form)
    return render(request, "agents/edit.html", agent=agent, form=form, status=form.status)


@router.post("/agents/{agent_id}/delete")
def remove_agent(caller: MayConfigure, agent_id: UUID) -> Response:
    with caller.session() as session:
        service.delete_agent(session, agent_id)
    return redirect("/agents", "The agent is deleted. Its runs are kept.")


def _new_page(
    request: Request, form: Form, *, pasted: Form | None = None, drafted: bool = False
) -> Response:
    return render(
        request,
        "agents/new.html",
        status=(pasted or form).status,
        form=form,
        pasted=pasted or Form(),
        drafted=drafted,
        presets=PRESETS,
    )
