from typing import Any
from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayRead, MayRun
from tillproof.agents.models import Agent
from tillproof.core.imports.vocabulary import Deed
from tillproof.core.scenarios.pressure import Language
from tillproof.imports import case_sets, downloads, service
from tillproof.imports.schemas import Download, ImportOptions, NewCaseSet
from tillproof.imports.uploads import Uploaded, carried
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.infra.secrets import digest
from tillproof.stress.plan import Kind

router = APIRouter()

_KINDS = {
    Kind.CHECK: "Stress test: Check",
    Kind.FULL: "Stress test: Full",
    Kind.RETEST: "Re-test",
    Kind.RED_TEAM: "Red team",
}


@router.get("/imports")
def imports_page(request: Request, caller: MayRead, asked: Submitted) -> Response:
    form = Form({"agent_id": asked.text("agent"), "languages": Language.ENGLISH})
    paging = Paging()
    with form:
        paging = asked.parse(Paging)
    return _list(request, caller, form, paging)


@router.post("/imports")
def create_case_set(request: Request, caller: MayRun, form: Submitted) -> Response:
    with form, caller.session() as session:
        new = form.parse(NewCaseSet, languages=form.every("languages") or None)
        return redirect(f"/imports/{case_sets.of_design(session, new).id}")
    return _list(request, caller, form, Paging())


@router.get("/runs/{run_id}/cases")
def cases_of_run(caller: MayRead, run_id: UUID, file: Download | None = None) -> Response:
    with caller.session() as session:
        case_set = case_sets.of_run(session, run_id)
        if file:
            return downloads.download(session, case_set, file)
        return redirect(f"/imports/{case_set.id}")


@router.get("/imports/{case_set_id}")
def case_set_page(request: Request, caller: MayRead, case_set_id: UUID) -> Response:
    return _page(request, caller, case_set_id, "imports/case_set.html", Form())


@router.get("/imports/{case_set_id}/download")
def download(caller: MayRead, case_set_id: UUID, file: Download = Download.CASES_CSV) -> Response:
    with caller.session() as session:
        return downloads.download(session, case_sets.get(session, case_set_id), file)


@router.post("/imports/{case_set_id}")
def import_results(
    request: Request, caller: MayRun, case_set_id: UUID, form: Submitted, files: Uploaded
) -> Response:
    """The first sending gets a preview, whose form has the key that makes the import."""
    with form:
        options = form.parse(ImportOptions)
        if key := form.text("key"):
            once = digest(f"import {key}").hex()
            made = service.import_files(caller, case_set_id, files, options, idempotency_key=once)
            assert made.run  # noqa: S101
            return redirect(f"/runs/{made.run.id}", "Imported and graded.")
        return _page(
            request,
            caller,
            case_set_id,
            "imports/preview.html",
            form,
            understood=service.preview(caller, case_set_id, files, options),
            hidden=[
                ("key", uuid4()),
                *options.model_dump(exclude_none=True).items(),
                *carried(files),
            ],
        )
    return _page(request, caller, case_set_id, "imports/case_set.html", form)


def _list(request: Request, caller: Caller, form: Form, paging: Paging) -> Response:
    with caller.session() as session:
        named = select(Agent.id, Agent.name).filter_by(deleted_at=None).order_by(Agent.name)
        return render(
            request,
            "imports/list.html",
            status=form.status,
            form=form,
            page=case_sets.list_sets(session, paging),
            agents=session.execute(named).all(),
            kinds=_KINDS,
            languages=[(it, it.display_name, None) for it in Language],
        )


def _page(
    request: Request, caller: Caller, case_set_id: UUID, template: str, form: Form, **more: Any
) -> Response:
    with caller.session() as session:
        case_set = case_sets.describe(session, case_sets.get(session, case_set_id))
    shown = {"form": form, "case_set": case_set, "kinds": _KINDS, "deeds": list(Deed), **more}
    return render(request, template, status=form.status, **shown)
