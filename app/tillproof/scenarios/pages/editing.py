"""Writing a scenario: from nothing, from a template, from an incident, or from a version of it."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy.orm import Session

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.format import Scenario
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.scenarios import changes, incidents, listing, service, slugs
from tillproof.scenarios.editor import Editor
from tillproof.scenarios.errors import ScenarioArchived, ScenarioChanged, SlugTaken
from tillproof.scenarios.form.content import sheet_of
from tillproof.scenarios.form.controls import ROWS, SINGLES
from tillproof.scenarios.models import Origin, OwnScenario
from tillproof.scenarios.pages import ties
from tillproof.scenarios.preview import Preview, preview
from tillproof.scenarios.schemas import MAX_VERSION, VersionRead
from tillproof.suites.service import catalogue, get_template

router = APIRouter()
_CARRIED = ("agent", "template", "origin", "version")


@dataclass
class _Editing:
    editor: Editor
    form: Form
    own: OwnScenario | None = None

    @property
    def tied_to(self) -> UUID | None:
        return self.own.agent_id if self.own else None


@router.get("/scenarios/new")
def new_scenario_page(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    editor = Editor.blank()
    if form.text("template"):
        template = get_template(form.text("template"))
        with caller.session() as session:
            slug = slugs.free_slug(template.slug, service.taken_slugs(session))
        copy = template.model_copy(update={"slug": slug})
        editor = Editor.opening(copy, as_yaml=form.checked("yaml"))
    return _page(request, caller, _Editing(editor, form))


@router.post("/scenarios/new")
def write_scenario(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    return _act(request, caller, _Editing(Editor.sent_in(form), form))


@router.get("/scenarios/templates")
def templates_page(request: Request, _: MayConfigure) -> Response:
    return render(request, "scenarios/templates.html", catalogue=catalogue())


@router.get("/scenarios/incident")
def incident_page(request: Request, caller: MayConfigure) -> Response:
    return _incident_page(request, caller, Form())


@router.post("/scenarios/incident")
def read_incident(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form:
        with caller.session() as session:
            agent_id = ties.chosen(session, form)
            rulebook = service.rulebook_for(session, agent_id)
        incident = incidents.read_incident(form.text("incident"), rulebook)
        carried = Form({"agent": agent_id, "origin": Origin.INCIDENT})
        editing = _Editing(Editor(sheet_of(incident.content)), carried)
        return _page(request, caller, editing, incident=incident)
    return _incident_page(request, caller, form)


@router.get("/scenarios/{scenario_id}/edit")
def edit_scenario_page(
    request: Request,
    caller: MayConfigure,
    scenario_id: UUID,
    start_from: Annotated[int | None, Query(alias="from", ge=1, le=MAX_VERSION)] = None,
    yaml: bool = False,
) -> Response:
    with caller.session() as session:
        own = service.get_scenario(session, scenario_id)
        start = service.get_version(session, own, start_from)
    if own.archived_at:
        raise ScenarioArchived(own.slug)
    editor = Editor.opening(start.definition, start.source, as_yaml=yaml)
    form = Form({"agent": own.agent_id, "version": own.version})
    return _page(request, caller, _Editing(editor, form, own))


@router.post("/scenarios/{scenario_id}/edit")
def edit_scenario(
    request: Request, caller: MayConfigure, scenario_id: UUID, form: Submitted
) -> Response:
    with caller.session() as session:
        own = service.get_scenario(session, scenario_id)
    return _act(request, caller, _Editing(Editor.sent_in(form), form, own))


def _act(request: Request, caller: Caller, editing: _Editing) -> Response:
    """Do what the pressed button stands for. Only Save stores anything."""
    editor, form = editing.editor, editing.form
    previewed = None
    if form.checked("add") or form.checked("remove"):
        editor.sheet.add_row(form.text("add"))
        editor.sheet.remove_row(form.text("remove"))
        return _page(request, caller, editing)
    with form, caller.session() as session:
        agent_id = ties.chosen(session, form, keeping=editing.tied_to)
        rulebook, taken = service.rulebook_for(session, agent_id), service.taken_slugs(session)
        if form.checked("switch"):
            editor.switch(rulebook, taken)
        elif form.checked("preview"):
            previewed = preview(editor.read(rulebook, taken), rulebook, check=False)
        else:
            own = _save(session, editing, editor.read(rulebook, taken), agent_id)
            saved = f"Version {own.version} is saved as a draft. It runs once it is approved."
            notice = saved if own.has_draft else "Saved. It matches the approved version."
            return redirect(f"/scenarios/{own.id}", notice)
    return _page(request, caller, editing, previewed=previewed)


def _save(
    session: Session, editing: _Editing, scenario: Scenario, agent_id: UUID | None
) -> OwnScenario:
    form, source = editing.form, editing.editor.text
    if editing.own:
        service.tie(session, editing.own.id, agent_id)
        replacing = form.parse(VersionRead).version
        return service.edit(session, editing.own.id, scenario, replacing=replacing, source=source)
    origin, note = Origin.INCIDENT if form.checked("origin") else Origin.WRITTEN, None
    if template := templates().get(form.text("template")):
        origin, note = Origin.TEMPLATE, f"Cloned from the template “{template.title}”."
    try:
        return service.save_draft(
            session, scenario, agent_id=agent_id, origin=origin, note=note, source=source
        )
    except SlugTaken as taken:
        raise InvalidInput(Mistake("slug", str(taken))) from None


def _page(
    request: Request,
    caller: Caller,
    editing: _Editing,
    *,
    previewed: Preview | None = None,
    incident: incidents.Incident | None = None,
) -> Response:
    editor, sent, own = editing.editor, editing.form, editing.own
    carried: dict[str, Any] = {name: sent.every(name) for name in _CARRIED}
    missed = None
    with caller.session() as session:
        agents = ties.options(session, keeping=editing.tied_to)
        if own and sent.code == ScenarioChanged.code:
            # Once they have been shown what they would replace, saving again does so.
            own = service.get_scenario(session, own.id)
            newest, history = service.get_version(session, own), listing.history(session, own.id)
            read = next((it for it in history if str(it.version) == sent.text("version")), newest)
            missed = newest, changes.between(read.definition, newest.definition)
            carried["version"] = own.version
    form = Form(editor.sheet.values() | carried)
    form.errors, form.status = sent.errors, sent.status
    return render(
        request,
        "scenarios/editor.html",
        status=form.status,
        form=form,
        mistakes=[(it, editor.sheet.place_of(it.field)) for it in sent.mistakes],
        editor=editor,
        own=own,
        agents=agents,
        singles={control.path: control for control in SINGLES},
        rows=ROWS,
        previewed=previewed,
        incident=incident,
        missed=missed,
    )


def _incident_page(request: Request, caller: Caller, form: Form) -> Response:
    with caller.session() as session:
        agents = ties.options(session)
    return render(request, "scenarios/incident.html", status=form.status, form=form, agents=agents)
