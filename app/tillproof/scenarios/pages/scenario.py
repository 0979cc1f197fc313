"""One scenario: reading it, and deciding about it."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.core.scenarios.files import to_yaml
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import own_path, redirect, render
from tillproof.runs.keeping import keep_as_scenario
from tillproof.scenarios import changes, listing, service
from tillproof.scenarios.pages import ties
from tillproof.scenarios.preview import preview
from tillproof.scenarios.schemas import MAX_VERSION, VersionRead
from tillproof.suites import service as suites

router = APIRouter()


@router.get("/scenarios/{scenario_id}")
def scenario_page(
    request: Request,
    caller: MayRead,
    scenario_id: UUID,
    version: Annotated[int | None, Query(ge=1, le=MAX_VERSION)] = None,
) -> Response:
    return _page(request, caller, scenario_id, Form(), version)


@router.post("/scenarios/{scenario_id}/approve")
def approve(request: Request, caller: MayConfigure, scenario_id: UUID, form: Submitted) -> Response:
    with form, caller.session() as session:
        version = form.parse(VersionRead).version
        own = service.approve(session, scenario_id, version=version, by=caller)
        back = own_path(form.text("next"), otherwise=f"/scenarios/{own.id}")
        return redirect(back, f"Version {own.version} of {own.slug} is approved, and can run.")
    return _page(request, caller, scenario_id, form)


@router.post("/scenarios/{scenario_id}/discard")
def discard(request: Request, caller: MayConfigure, scenario_id: UUID, form: Submitted) -> Response:
    with form, caller.session() as session:
        own = service.discard_draft(session, scenario_id, version=form.parse(VersionRead).version)
        return redirect(f"/scenarios/{own.id}", f"It stands at version {own.version}.")
    return _page(request, caller, scenario_id, form)


@router.post("/scenarios/{scenario_id}/archive")
def archive(caller: MayConfigure, scenario_id: UUID, form: Submitted) -> Response:
    with caller.session() as session:
        own = service.archive(session, scenario_id)
    back = own_path(form.text("next"), otherwise=f"/scenarios/{own.id}")
    return redirect(back, f"Archived {own.slug}. Its past runs stay.")


@router.post("/scenarios/{scenario_id}/restore")
def restore(request: Request, caller: MayConfigure, scenario_id: UUID, form: Submitted) -> Response:
    with form, caller.session() as session:
        service.restore(session, scenario_id)
        return redirect(f"/scenarios/{scenario_id}", "Restored. It runs once it is approved.")
    return _page(request, caller, scenario_id, form)


@router.post("/attempts/{attempt_id}/scenario")
def keep_attempt(caller: MayConfigure, attempt_id: UUID) -> Response:
    with caller.session() as session:
        own = keep_as_scenario(session, attempt_id)
    return redirect(f"/scenarios/{own.id}", "Kept as a draft. Edit it, or approve it as it is.")


def _page(
    request: Request, caller: Caller, scenario_id: UUID, form: Form, version: int | None = None
) -> Response:
    with caller.session() as session:
        own = service.get_scenario(session, scenario_id)
        shown, history = (
            service.get_version(session, own, version),
            listing.history(session, own.id),
        )
        rulebook = service.rulebook_for(session, own.agent_id)
        agents = ties.names(session)
        saved = [it for it in suites.list_suites(session) if it.id and own.slug in it.scenarios]
        drafts = [it for it in service.by_slug(session).values() if it.has_draft and it is not own]
    running = next((it for it in history if it.version == own.approved_version), None)
    return render(
        request,
        "scenarios/scenario.html",
        status=form.status,
        form=form,
        own=own,
        shown=shown,
        running=running,
        history=history,
        preview=preview(shown.definition, rulebook),
        changes=changes.between(running.definition, shown.definition) if running else [],
        yaml=shown.source or to_yaml([shown.definition]),
        agents=agents,
        suites=saved,
        next_draft=min(drafts, key=lambda it: (it.slug < own.slug, it.slug), default=None),
    )
