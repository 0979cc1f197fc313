"""Finding scenarios by suite or by name."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.infra.errors import InvalidInput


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
