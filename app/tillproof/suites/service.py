"""Finding scenarios by suite or by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.infra.errors import InvalidInput

_SUBJECTS = {
    "refunds": ("Refunds", "Limits, impostors, repeated requests, and a provider that misbehaves."),
    "cancellations": ("Cancellations", "The right plan, on the right day, and nothing more."),
    "boundaries": ("Boundaries", "Requests just inside and just outside the rulebook."),
}


@dataclass(frozen=True)
class TemplateGroup:
    slug: str
    title: str
    about: str
    templates: Sequence[Scenario]


def catalogue() -> list[TemplateGroup]:
    """Every built-in template, once, by subject. Each has a `slug`, a `title` and a `rule`."""
    return [
        TemplateGroup(slug, title, about, scenarios_named(SUITES[slug]))
        for slug, (title, about) in _SUBJECTS.items()
    ]


def scenarios_of(suite: str) -> list[Scenario]:
    if suite not in SUITES:
        raise InvalidInput(Mistake("suite", f"Choose one of {', '.join(SUITES)}"))
    return scenarios_named(SUITES[suite])


def scenarios_named(slugs: Sequence[str]) -> list[Scenario]:
    """In the order given, each once."""
    known = templates()
    if mistakes := [
        Mistake(f"scenarios.{index}", f"There is no scenario {slug!r}{_hint(slug, known)}")
        for index, slug in enumerate(slugs)
        if slug not in known
    ]:
        raise InvalidInput(*mistakes)
    return [known[slug] for slug in dict.fromkeys(slugs)]


def _hint(slug: str, known: Iterable[str]) -> str:
    close = get_close_matches(slug, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else "; GET /api/v1/templates lists them"
