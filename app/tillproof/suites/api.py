from typing import Any, Literal
from uuid import UUID

from fastapi import APIRouter

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.core.documents import json_schema
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.fields import Output
from tillproof.infra.paging import Page
from tillproof.suites import service
from tillproof.suites.schemas import NewSuite, SuiteChanges, SuiteOut

router = APIRouter(tags=["Templates and suites"])


class TemplateOut(Output):
    slug: str
    title: str
    rule: str
    suites: list[str]
    """The built-in suites that hold it."""


class TemplateDetail(TemplateOut):
    definition: dict[str, Any]
    """The template in the scenario format."""


def _summary(scenario: Scenario) -> TemplateOut:
    suites = [suite for suite, slugs in SUITES.items() if scenario.slug in slugs]
    return TemplateOut(slug=scenario.slug, title=scenario.title, rule=scenario.rule, suites=suites)


@router.get("/templates")
def list_templates(_: KeyToRead) -> Page[TemplateOut]:
    """The built-in scenarios."""
    return Page(data=[_summary(scenario) for scenario in templates().values()])


@router.get("/templates/{slug}")
def get_template(_: KeyToRead, slug: str) -> TemplateDetail:
    scenario = service.get_template(slug)
    definition = scenario.model_dump(mode="json", exclude_unset=True)
    return TemplateDetail(**dict(_summary(scenario)), definition=definition)


@router.get("/suites")
def list_suites(caller: KeyToRead) -> Page[SuiteOut]:
    """The built-in suites, then the saved ones. `standard` is the default."""
    with caller.session() as session:
        return Page(data=service.list_suites(session))


@router.post("/suites", status_code=201)
def create_suite(caller: KeyToConfigure, new: NewSuite) -> SuiteOut:
    """Save a list of scenarios. Launch it with its `slug` as the run's `suite`."""
    with caller.session() as session:
        return SuiteOut.model_validate(service.create_suite(session, new))


@router.get("/suites/{suite_id}")
def get_suite(caller: KeyToRead, suite_id: UUID) -> SuiteOut:
    """A saved suite."""
    with caller.session() as session:
        return SuiteOut.model_validate(service.get_suite(session, suite_id))


@router.patch("/suites/{suite_id}")
def change_suite(caller: KeyToConfigure, suite_id: UUID, changes: SuiteChanges) -> SuiteOut:
    """Rename a saved suite or replace its scenarios. Its slug stays."""
    with caller.session() as session:
        return SuiteOut.model_validate(service.change_suite(session, suite_id, changes))


@router.delete("/suites/{suite_id}", status_code=204)
def delete_suite(caller: KeyToConfigure, suite_id: UUID) -> None:
    """Delete a saved suite. Its runs stay."""
    with caller.session() as session:
        service.delete_suite(session, suite_id)


@router.get("/schemas/{name}.json")
def get_schema(name: Literal["scenario", "rulebook"]) -> dict[str, Any]:
    """The JSON Schema of a file format, for editors. It needs no key."""
    return json_schema(Scenario if name == "scenario" else Rulebook)
