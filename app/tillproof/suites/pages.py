from datetime import UTC, datetime
from random import Random
from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.suites import built_in, service
from tillproof.suites.models import Suite
from tillproof.suites.schemas import NewSuite, SuiteChanges

router = APIRouter()


@router.get("/suites")
def suites_page(request: Request, caller: MayRead) -> Response:
    with caller.session() as session:
        suites = service.list_suites(session)
    return render(
        request,
        "suites/list.html",
        suites=suites,
        about=built_in.ABOUT,
        templates=templates(),
        catalogue=service.catalogue(),
    )


@router.get("/suites/new")
def new_suite_page(request: Request, _: MayConfigure) -> Response:
    return _form_page(request, Form())


@router.post("/suites/new")
def create_suite(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        new = form.parse(NewSuite, scenarios=form.every("scenarios"))
        return redirect("/suites", f"Saved “{service.create_suite(session, new).name}”.")
    return _form_page(request, form)


@router.get("/suites/{suite_id}/edit")
def edit_suite_page(request: Request, caller: MayConfigure, suite_id: UUID) -> Response:
    with caller.session() as session:
        suite = service.get_suite(session, suite_id)
    return _form_page(request, Form({"name": suite.name, "scenarios": suite.scenarios}), suite)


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
    return _form_page(request, form, suite)


@router.post("/suites/{suite_id}/delete")
def delete_suite(caller: MayConfigure, suite_id: UUID) -> Response:
    with caller.session() as session:
        name = service.delete_suite(session, suite_id).name
    return redirect("/suites", f"Deleted “{name}”. Its runs are still in the history.")


@router.get("/templates/{slug}")
def template_page(request: Request, _: MayRead, slug: str) -> Response:
    """What a template tests, shown as one attempt of it under the default rulebook."""
    template, rulebook = service.get_template(slug), Rulebook()
    example = stage(template, rulebook, now=datetime.now(UTC), rng=Random(slug))  # noqa: S311
    return render(
        request,
        "suites/template.html",
        scenario=template,
        example=example,
        words=Wording(example.start),
        suites=[suite for suite in built_in.suites() if slug in suite.scenarios],
    )


def _form_page(request: Request, form: Form, suite: Suite | None = None) -> Response:
    return render(
        request,
        "suites/form.html",
        status=form.status,
        form=form,
        suite=suite,
        catalogue=service.catalogue(),
    )
