from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.scenarios import service as own_scenarios
from tillproof.scenarios.preview import preview
from tillproof.suites import built_in, choices, service
from tillproof.suites.models import Suite
from tillproof.suites.schemas import NewSuite, SuiteChanges

router = APIRouter()


@router.get("/suites")
def suites_page(request: Request, caller: MayRead) -> Response:
    with caller.session() as session:
        suites = service.list_suites(session)
        groups = choices.groups(session, keeping={slug for it in suites for slug in it.scenarios})
    return render(
        request,
        "suites/list.html",
        suites=suites,
        about=built_in.ABOUT,
        known={it.slug: it for group in groups for it in group.choices},
        catalogue=service.catalogue(),
    )


@router.get("/suites/new")
def new_suite_page(request: Request, caller: MayConfigure) -> Response:
    return _form_page(request, caller, Form())


@router.post("/suites/new")
def create_suite(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        new = form.parse(NewSuite, scenarios=form.every("scenarios"))
        return redirect("/suites", f"Saved “{service.create_suite(session, new).name}”.")
    return _form_page(request, caller, form)


@router.get("/suites/{suite_id}/edit")
def edit_suite_page(request: Request, caller: MayConfigure, suite_id: UUID) -> Response:
    with caller.session() as session:
        suite = service.get_suite(session, suite_id)
    form = Form({"name": suite.name, "scenarios": suite.scenarios})
    return _form_page(request, caller, form, suite)


@router.post("/suites/{suite_id}/edit")
def change_suite(
    request: Request, caller: MayConfigure, suite_id: UUID, form: Submitted
) -> Response:
    with caller.session() as session:
        suite = service.get_suite(session, suite_id)
    with form, caller.session() as session:
        whole = form.parse(NewSuite, scenarios=form.every("scenarios"), slug=None)
        changes = SuiteChanges(name=whole.name, scenarios=whole.scenarios)
        service.change_suite(session, suite_id, changes)
        return redirect("/suites", f"Saved “{whole.name}”.")
    return _form_page(request, caller, form, suite)


@router.post("/suites/{suite_id}/delete")
def delete_suite(caller: MayConfigure, suite_id: UUID) -> Response:
    with caller.session() as session:
        name = service.delete_suite(session, suite_id).name
    return redirect("/suites", f"Deleted “{name}”. Its runs are still in the history.")


@router.get("/templates/{slug}")
def template_page(
    request: Request, caller: MayRead, slug: str, version: int | None = None
) -> Response:
    """What a template tests, under the default rulebook. An own scenario leads to its page."""
    if slug not in templates():
        with caller.session() as session:
            if own := own_scenarios.by_slug(session).get(slug):
                return redirect(f"/scenarios/{own.id}" + (f"?version={version}" if version else ""))
    template = service.get_template(slug)
    return render(
        request,
        "suites/template.html",
        scenario=template,
        preview=preview(template, Rulebook(), check=False),
        suites=[suite for suite in built_in.suites() if slug in suite.scenarios],
    )


def _form_page(
    request: Request, caller: Caller, form: Form, suite: Suite | None = None
) -> Response:
    with caller.session() as session:
        groups = choices.groups(session, keeping=form.every("scenarios"))
    return render(
        request,
        "suites/form.html",
        status=form.status,
        form=form,
        suite=suite,
        groups=groups,
    )
