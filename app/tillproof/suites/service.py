"""Finding scenarios by suite or by name, and keeping an organisation's own suites."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, count
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.billing import plans
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, NotFound, ServiceError
from tillproof.infra.tables import get_or_404
from tillproof.scenarios import running
from tillproof.scenarios import service as own_scenarios
from tillproof.scenarios.slugs import in_ascii
from tillproof.suites import built_in
from tillproof.suites.models import Suite
from tillproof.suites.schemas import MAX_SLUG_LENGTH, NewSuite, SuiteChanges, SuiteOut

MAX_SAVED = 200
_SUBJECTS = ("refunds", "cancellations", "boundaries", "plan_changes")


class SuiteTaken(ServiceError):
    code, status = "suite_taken", 409


class TooManySuites(ServiceError):
    code, status = "too_many_suites", 409


@dataclass(frozen=True)
class TemplateGroup:
    slug: str
    title: str
    about: str
    templates: Sequence[Scenario]


def catalogue() -> list[TemplateGroup]:
    """Every built-in template, once, by subject. Each has a `slug`, a `title` and a `rule`."""
    return [
        TemplateGroup(slug, built_in.name_of(slug), built_in.ABOUT[slug], scenarios_of(slug))
        for slug in _SUBJECTS
    ]


def get_template(slug: str) -> Scenario:
    if slug not in templates():
        raise NotFound("template")
    return templates()[slug]


def scenarios_of(suite: str) -> list[Scenario]:
    """Those of a built-in suite."""
    if suite not in SUITES:
        raise _no_such_suite(SUITES)
    return scenarios_named(SUITES[suite])


def scenarios_named(slugs: Sequence[str], session: Session | None = None) -> list[Scenario]:
    """In the order given, each once: templates, and with a `session` approved own scenarios."""
    known, own = dict(templates()), {}
    if session and not known.keys() >= set(slugs):
        known, own = own_scenarios.approved(session) | known, own_scenarios.by_slug(session)
    if mistakes := [
        Mistake(
            f"scenarios.{index}",
            running.why_not(own[slug]) if slug in own else _unknown(slug, known),
        )
        for index, slug in enumerate(slugs)
        if slug not in known
    ]:
        raise InvalidInput(*mistakes)
    return [known[slug] for slug in dict.fromkeys(slugs)]


def to_run(session: Session, chosen: SuiteOut | Sequence[str]) -> list[Scenario]:
    """All that a suite or a list of slugs names. If any of it cannot run, none of it does."""
    if not isinstance(chosen, SuiteOut):
        return scenarios_named(chosen, session)
    try:
        return scenarios_named(chosen.scenarios, session)
    except InvalidInput as error:
        raise InvalidInput(*(Mistake("suite", it.message) for it in error.mistakes)) from None


def list_suites(session: Session) -> list[SuiteOut]:
    """The built-in suites, then the saved ones by name."""
    saved = [SuiteOut.model_validate(suite) for suite in _saved(session)]
    approved = [it.slug for it in own_scenarios.by_slug(session).values() if it.approved_version]
    # A suite that was saved under this slug before it was reserved keeps it.
    has_own = approved and all(suite.slug != built_in.OWN for suite in saved)
    return built_in.suites() + ([built_in.own_suite(approved)] if has_own else []) + saved


def find_suite(session: Session, slug: str) -> SuiteOut:
    known = {suite.slug: suite for suite in list_suites(session)}
    if slug == built_in.OWN and slug not in known:
        raise InvalidInput(Mistake("suite", "No scenario of your own has been approved yet"))
    if slug not in known:
        raise _no_such_suite(known)
    return known[slug]


def get_suite(session: Session, suite_id: UUID) -> Suite:
    return get_or_404(session, Suite, suite_id)


def create_suite(session: Session, new: NewSuite) -> Suite:
    scenarios = _checked(session, new.scenarios)
    plans.lock_limits(session)
    others = _saved(session)
    if len(others) >= MAX_SAVED:
        raise TooManySuites(f"An organisation can save {MAX_SAVED} suites. Delete one first.")
    _require_free(new.name, others)
    taken = built_in.RESERVED_SLUGS | {suite.slug for suite in others}
    if new.slug in taken:
        raise SuiteTaken(f"The slug {new.slug!r} belongs to a built-in or saved suite.")
    suite = Suite(
        organisation_id=tenant_of(session),
        slug=new.slug or _slug_for(new.name, taken),
        name=new.name,
        scenarios=scenarios,
    )
    session.add(suite)
    audit.record(session, "suite.created", suite.name, slug=suite.slug, scenarios=len(scenarios))
    session.flush()
    return suite


def change_suite(session: Session, suite_id: UUID, changes: SuiteChanges) -> Suite:
    """The slug stays, so whatever launches the suite by it keeps working."""
    plans.lock_limits(session)
    suite = get_or_404(session, Suite, suite_id, lock=True)
    name = changes.name or suite.name
    scenarios = _checked(session, changes.scenarios) if changes.scenarios else suite.scenarios
    _require_free(name, [other for other in _saved(session) if other is not suite])
    if (name, scenarios) != (suite.name, suite.scenarios):
        audit.record(
            session,
            "suite.changed",
            name,
            renamed_from=suite.name if name != suite.name else None,
            added=", ".join(it for it in scenarios if it not in suite.scenarios) or None,
            removed=", ".join(it for it in suite.scenarios if it not in scenarios) or None,
        )
        suite.name, suite.scenarios = name, scenarios
    return suite


def delete_suite(session: Session, suite_id: UUID) -> Suite:
    """Its runs stay whole, under the name that it had when each was launched."""
    suite = get_or_404(session, Suite, suite_id, lock=True)
    session.delete(suite)
    audit.record(session, "suite.deleted", suite.name, slug=suite.slug)
    return suite


def _saved(session: Session) -> list[Suite]:
    saved = session.scalars(select(Suite).filter_by(organisation_id=tenant_of(session)))
    return sorted(saved, key=lambda suite: suite.name.casefold())


def _checked(session: Session, slugs: Sequence[str]) -> list[str]:
    return [scenario.slug for scenario in scenarios_named(slugs, session)]


def _require_free(name: str, others: Iterable[Suite]) -> None:
    if any(other.name.casefold() == name.casefold() for other in others):
        raise SuiteTaken(f"There is a saved suite called “{name}” already. Choose another name.")


def _slug_for(name: str, taken: Collection[str]) -> str:
    stem = in_ascii(name)[: MAX_SLUG_LENGTH - len(f"_{MAX_SAVED}")].rstrip("_") or "suite"
    slugs = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(slug for slug in slugs if slug not in taken)


def _no_such_suite(known: Iterable[str]) -> InvalidInput:
    return InvalidInput(Mistake("suite", f"Choose one of {', '.join(known)}"))


def _unknown(slug: str, known: Iterable[str]) -> str:
    close = get_close_matches(slug, list(known), n=1)
    hint = f"did you mean {close[0]!r}?" if close else "GET /api/v1/templates lists them"
    return f"There is no scenario {slug!r}; {hint}"
