"""Asking for a draft, and seeing what an agent's scenarios leave untested."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import UploadFile

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.agents import service as agents
from tillproof.architect import policies, review, service
from tillproof.architect.coverage import coverage
from tillproof.architect.policies import Policy
from tillproof.architect.schemas import ForAgent
from tillproof.billing import model_meter
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import templates
from tillproof.inference.service import describe
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.scenarios import service as scenarios

router = APIRouter(prefix="/architect")
_DRAFTS_SHOWN = 20
_File = tuple[bytes, str] | None


async def _file(request: Request, _: MayConfigure) -> _File:
    sent = (await request.form()).get("file")
    return (
        (await sent.read(), sent.filename)
        if isinstance(sent, UploadFile) and sent.filename
        else None
    )


@router.get("")
def architect_page(
    request: Request, caller: MayRead, form: Submitted, cursor: UUID | None = None
) -> Response:
    return _page(request, caller, form, cursor)


@router.post("/drafts")
def start_draft(
    request: Request, caller: MayConfigure, form: Submitted, file: Annotated[_File, Depends(_file)]
) -> Response:
    with form:
        agent_id = form.parse(ForAgent).agent_id
        service.admit(caller, agent_id)
        draft = service.start(caller, agent_id, _policy(form.text("text"), file))
        return redirect(service.path_of(draft.id))
    return _page(request, caller, form)


@router.get("/drafts/{draft_id}/again")
def draft_again_page(request: Request, caller: MayConfigure, draft_id: UUID) -> Response:
    with caller.session() as session:
        draft = service.get_draft(session, draft_id)
    return _page(request, caller, Form({"agent_id": draft.agent_id, "text": draft.policy}))


@router.get("/coverage/{agent_id}")
def coverage_page(request: Request, caller: MayRead, agent_id: UUID) -> Response:
    with caller.session() as session:
        agent, rules = review.coverage_of_agent(session, agent_id)
        rulebook, own = agents.current_rulebook(session, agent).rules, scenarios.by_slug(session)
    built_in = {it.rule: len(it.scenarios) for it in coverage(rulebook, templates().values())}
    return render(
        request, "architect/coverage.html", agent=agent, rules=rules, own=own, built_in=built_in
    )


def _policy(text: str, file: _File) -> Policy:
    if file is None:
        return policies.from_text(text)
    if text.strip():
        raise InvalidInput(Mistake("file", "Give either a description or a file, not both"))
    return policies.from_file(*file)


def _page(request: Request, caller: Caller, form: Form, cursor: UUID | None = None) -> Response:
    with caller.session() as session:
        facts: dict[str, Any] = {
            "agents": agents.list_agents(session, Paging(limit=200)).data,
            "drafts": service.list_drafts(session, Paging(limit=_DRAFTS_SHOWN, cursor=cursor)),
            "model": describe(session),
            "allowance": model_meter.usage(session).drafts,
        }
    return render(request, "architect/start.html", status=form.status, form=form, **facts)
