"""The list of own scenarios, and files of them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.datastructures import UploadFile

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.scenarios import listing, transfer
from tillproof.scenarios.pages import ties
from tillproof.scenarios.schemas import Export, ScenarioFilters

router = APIRouter()


async def _upload(request: Request) -> bytes | None:
    sent = (await request.form()).get("file")
    return await sent.read() if isinstance(sent, UploadFile) and sent.filename else None


@router.get("/scenarios")
def scenarios_page(request: Request, caller: MayRead, form: Submitted) -> Response:
    filters, paging = ScenarioFilters(), Paging()
    with form:
        filters, paging = form.parse(ScenarioFilters), form.parse(Paging)
    with caller.session() as session:
        return render(
            request,
            "scenarios/list.html",
            status=form.status,
            form=form,
            filters=filters.model_dump(mode="json", exclude_none=True),
            page=listing.list_scenarios(session, paging, filters),
            counts=listing.counts(session, filters),
            agents=ties.names(session),
        )


@router.get("/scenarios/export")
def export_scenarios(caller: MayRead, wanted: Annotated[Export, Query()]) -> Response:
    with caller.session() as session:
        return transfer.download(session, wanted)


@router.get("/scenarios/import")
def import_page(request: Request, caller: MayConfigure) -> Response:
    return _import_page(request, caller, Form())


@router.post("/scenarios/import")
def import_scenarios(
    request: Request,
    caller: MayConfigure,
    form: Submitted,
    data: Annotated[bytes | None, Depends(_upload)],
) -> Response:
    with form, caller.session() as session:
        if data is None:
            raise InvalidInput(Mistake("file", "Choose a file"))
        imported = transfer.import_file(session, data, agent_id=ties.chosen(session, form))
        told = ", ".join(f"{len(rows)} {outcome}" for outcome, rows in imported if rows)
        drafts = any(it.has_draft for it in imported.created + imported.changed)
        advice = " Drafts run once they are approved." if drafts else ""
        return redirect(
            "/scenarios?state=draft" if drafts else "/scenarios", f"Imported: {told}.{advice}"
        )
    return _import_page(request, caller, form)


def _import_page(request: Request, caller: Caller, form: Form) -> Response:
    with caller.session() as session:
        agents = ties.options(session, blank="Their own agent's, or else the default rulebook")
    return render(request, "scenarios/import.html", status=form.status, form=form, agents=agents)
