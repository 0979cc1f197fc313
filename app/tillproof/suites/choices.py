"""The scenarios that a person can pick from, and what the slugs in a suite stand for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from tillproof.core.scenarios.format import Scenario
from tillproof.scenarios import listing
from tillproof.scenarios import service as own_scenarios
from tillproof.scenarios.models import State
from tillproof.suites import built_in, service


@dataclass(frozen=True)
class Choice:
    slug: str
    title: str
    rule: str
    state: State = State.APPROVED


@dataclass(frozen=True)
class Group:
    title: str
    choices: Sequence[Choice]


def groups(session: Session, *, keeping: Collection[str] = ()) -> list[Group]:
    """Approved own scenarios, then the templates by subject.

    Those in `keeping` are there even if they cannot run, so that no form drops one unseen.
    """
    rows = own_scenarios.by_slug(session).values()
    stalled = [own for own in rows if own.slug in keeping and own.state is not State.APPROVED]
    own = [_choice(it) for it in own_scenarios.approved(session).values()] + [
        _choice(scenario, row.state)
        for row, scenario in zip(stalled, listing.definitions(session, stalled), strict=True)
    ]
    templates = [Group(it.title, list(map(_choice, it.templates))) for it in service.catalogue()]
    return [Group(built_in.name_of(built_in.OWN), own), *templates] if own else templates


def _choice(scenario: Scenario, state: State = State.APPROVED) -> Choice:
    return Choice(scenario.slug, scenario.title, scenario.rule, state)
