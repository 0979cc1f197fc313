from typing import Any, Literal

from fastapi import APIRouter

from tillproof.accounts.auth import KeyToRead
from tillproof.core.documents import json_schema
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import NotFound
from tillproof.infra.fields import Output
from tillproof.infra.paging import Page

router = APIRouter(tags=["Templates"])


class TemplateOut(Output):
    slug: str
    title: str
    rule: str
    suites: list[str]


class TemplateDetail(TemplateOut):
    definition: dict[str, Any]
    """The template in the scenario format."""


class SuiteOut(Output):
    slug: str
    scenarios: list[str]


def _summary(scenario: Scenario) -> TemplateOut:
    suites = [suite for suite, slugs in SUITES.items() if scenario.slug in slugs]
    return TemplateOut(slug=scenario.slug, title=scenario.title, rule=scenario.rule, suites=suites)


@router.get("/templates")
def list_templates(_: KeyToRead) -> Page[TemplateOut]:
    """The built-in scenarios."""
    return Page(data=[_summary(scenario) for scenario in templates().values()])


@router.get("/templates/{slug}")
def get_template(_: KeyToRead, slug: str) -> TemplateDetail:
    if (scenario := templates().get(slug)) is None:
        raise NotFound("template")
    definition = scenario.model_dump(mode="json", exclude_unset=True)
    return TemplateDetail(**dict(_summary(scenario)), definition=definition)


@router.get("/suites")
def list_suites(_: KeyToRead) -> Page[SuiteOut]:
    """The built-in suites. `standard` is the default."""
    return Page(data=[SuiteOut(slug=slug, scenarios=list(SUITES[slug])) for slug in SUITES])


@router.get("/schemas/{name}.json")
def get_schema(name: Literal["scenario", "rulebook"]) -> dict[str, Any]:
    """The JSON Schema of a file format, for editors. It needs no key."""
    return json_schema(Scenario if name == "scenario" else Rulebook)
