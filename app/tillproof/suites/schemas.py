import re
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from tillproof.infra.fields import Input, Label, Output

MAX_SLUG_LENGTH = 60


def _plain_slug(slug: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", slug) or len(slug) > MAX_SLUG_LENGTH:
        raise ValueError(
            f"Use up to {MAX_SLUG_LENGTH} lower-case letters, digits, _ and -, such as smoke_test"
        )
    return slug


def _not_empty(slugs: Any) -> Any:
    if slugs == []:
        raise ValueError("Choose at least one scenario")
    return slugs


ScenarioSlugs = Annotated[
    list[Label], Field(min_length=1, max_length=500), BeforeValidator(_not_empty)
]


class NewSuite(Input):
    name: Label
    """Unique among the organisation's saved suites."""
    scenarios: ScenarioSlugs
    slug: Annotated[Label, AfterValidator(_plain_slug)] | None = None
    """What a launch calls it. Left out, it is made from the name. It never changes."""


class SuiteChanges(Input):
    """Only the fields that are given change."""

    name: Label | None = None
    scenarios: ScenarioSlugs | None = None

    @field_validator("*")
    @classmethod
    def _clears_nothing(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("Cannot be null; leave it out to keep its value")
        return value


class SuiteOut(Output):
    id: UUID | None = None
    """Null for a built-in suite."""
    slug: str
    name: str
    built_in: bool = False
    generated: bool = False
    """Whether its cases are made from the rulebook at each launch. It needs a permission."""
    scenarios: list[str]
