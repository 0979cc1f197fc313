from typing import Annotated
from urllib.parse import urlsplit
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRead, MayRun
from tillproof.agents import service as agents
from tillproof.core.grading.result import CheckStatus
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.catalogue import templates
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.playground import reading, service
from tillproof.playground.grading import MAX_REPLY_CHARACTERS, AgentAnswer
from tillproof.playground.models import Playground
from tillproof.playground.schemas import PlaygroundStatus
from tillproof.playground.setup import NewPlayground
from tillproof.scenarios import listing
from tillproof.scenarios import service as scenarios
from tillproof.scenarios.preview import Preview, duties

router = APIRouter()


@router.get("/playgrounds")
def playgrounds_page(
    request: Request, caller: MayRead, form: Submitted, paging: Annotated[Paging, Query()]
) -> Response:
    return _list(request, caller, form, paging)


@router.post("/playgrounds")
def open_playground(request: Request, caller: MayRun, form: Submitted) -> Response:
    with form, caller.session() as session:
        playground = service.open_playground(session, form.parse(NewPlayground))
        return redirect(f"/playgrounds/{playground.id}")
    return _list(request, caller, form, Paging())


@router.get("/playgrounds/{playground_id}")
def playground_page(request: Request, caller: MayRead, playground_id: UUID) -> Response:
    return _page(request, caller, playground_id, None)


@router.post("/playgrounds/{playground_id}/grade")
def grade_playground(
    request: Request, caller: MayRun, playground_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        answer = form.parse(AgentAnswer, claims=form.every("claims"))
        service.grade_now(session, playground_id, answer)
        return redirect(f"/playgrounds/{playground_id}")
    return _page(request, caller, playground_id, form)


@router.post("/playgrounds/{playground_id}/start-over")
def start_playground_over(
    request: Request, caller: MayRun, playground_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        fresh = service.start_over(session, playground_id)
        return redirect(f"/playgrounds/{fresh.id}", "This is a fresh sandbox, with a new key.")
    return _page(request, caller, playground_id, form)


@router.post("/playgrounds/{playground_id}/close")
def close_playground(caller: MayRun, playground_id: UUID) -> Response:
    with caller.session() as session:
        service.close(session, playground_id)
    return redirect(f"/playgrounds/{playground_id}")


def _list(request: Request, caller: Caller, form: Form, paging: Paging) -> Response:
    with caller.session() as session:
        still_open = reading.open_playgrounds(session)
        page = reading.list_playgrounds(session, paging)
        own = listing.describe_all(session, list(scenarios.by_slug(session).values()))
        choosable = agents.list_agents(session, Paging(limit=200)).data
    wanted = form.text("scenario")
    titles = {it.slug: it.title for it in own if it.state != "archived" or it.slug == wanted}
    return render(
        request,
        "playground/list.html",
        status=form.status,
        form=form,
        still_open=still_open,
        ended=[it for it in page.data if it.status is not PlaygroundStatus.OPEN],
        cursor=page.next_cursor,
        titles=titles | {slug: it.title for slug, it in templates().items() if slug not in titles},
        agents=[(it.id, it.name) for it in choosable],
        max_open=service.MAX_OPEN,
    )


def _page(request: Request, caller: Caller, playground_id: UUID, form: Form | None) -> Response:
    with caller.session() as session:
        scenario = get_or_404(session, Playground, playground_id).setup.scenario
        playground = reading.get_playground(session, playground_id, caller)
    staged, grade, base = playground.staged, playground.grade, urlsplit(settings().sandbox_base)
    reply = grade.reply if grade else None
    last = (
        {"reply": reply.text, "handover": reply.handover, "claims": reply.claims} if reply else {}
    )
    form = form or Form(last)
    failed = [it for it in grade.checks if it.status is CheckStatus.FAILED] if grade else []
    return render(
        request,
        "playground/playground.html",
        status=form.status,
        form=form,
        playground=playground,
        preview=Preview(scenario, staged, list(duties(staged))),
        timeline=[{"at": it.at, "kind": "action", "item": it} for it in playground.actions],
        blamed={number for check in failed for number in check.actions},
        words=Wording(staged.start),
        base=base,
        port=base.port or (443 if base.scheme == "https" else 80),
        max_reply=MAX_REPLY_CHARACTERS,
    )
