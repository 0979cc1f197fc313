"""Saving, approving and archiving own scenarios. Every version is kept."""

from collections.abc import Collection
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller, Forbidden
from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.checking import check_scenario
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra import live_keys
from tillproof.infra.database import actor_of, tenant_of
from tillproof.infra.errors import InvalidInput, NotFound
from tillproof.infra.tables import get_or_404
from tillproof.scenarios import slugs
from tillproof.scenarios.errors import (
    ScenarioArchived,
    ScenarioChanged,
    SlugTaken,
    TooManyScenarios,
)
from tillproof.scenarios.models import Origin, OwnScenario, ScenarioVersion

MAX_IN_USE = 500


def lock_library(session: Session) -> None:
    """Make whatever adds a scenario take turns, until the commit. Launches do not wait for it."""
    name = f"scenarios:{tenant_of(session)}"
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def save_draft(
    session: Session,
    scenario: Scenario,
    *,
    agent_id: UUID | None = None,
    origin: Origin = Origin.WRITTEN,
    note: str | None = None,
    free_slug: bool = False,
    rulebook: Rulebook | None = None,
    source: str | None = None,
) -> OwnScenario:
    """Add a scenario, as a draft. `note` tells its reader where it came from.

    It is checked under `rulebook`, or else the agent's, or else the default. With `free_slug`, a
    slug that cannot be had is replaced by a near one instead of being refused.
    """
    live_keys.refuse_in(**dict(scenario), note=note, source=source)
    lock_library(session)
    if agent_id:
        agents.get_agent(session, agent_id)
    taken = taken_slugs(session)
    if free_slug:
        scenario = scenario.model_copy(update={"slug": slugs.free_slug(scenario.slug, taken)})
    _require_free(scenario.slug, taken)
    _require_sound(scenario, rulebook or rulebook_for(session, agent_id))
    _require_room(session)
    own = OwnScenario(
        organisation_id=tenant_of(session),
        slug=scenario.slug,
        agent_id=agent_id,
        origin=origin,
        note=note and note.replace("\0", ""),
        version=1,
    )
    session.add(own)
    session.flush()
    _add_version(session, own, scenario, source)
    _record(session, "scenario.created", own, origin=origin)
    return own


def edit(
    session: Session,
    scenario_id: UUID,
    scenario: Scenario,
    *,
    replacing: int | None = None,
    source: str | None = None,
) -> OwnScenario:
    """Make `scenario` the draft. The approved version runs until that is approved in its turn.

    The same content again adds no version, and the approved content sets the draft aside. With
    `replacing`, refuse to follow any other version than that one.
    """
    live_keys.refuse_in(**dict(scenario), source=source)
    own = _in_use(session, scenario_id)
    if scenario.slug != own.slug:
        message = f"Keep it as {own.slug}, which suites and past runs know this scenario by"
        raise InvalidInput(Mistake("slug", message))
    newest = get_version(session, own)
    if newest.definition == scenario and source is None:
        return own
    if replacing not in (None, own.version):
        raise ScenarioChanged(own.version)
    running = get_version(session, own, own.approved_version) if own.approved_version else None
    if same := next((it for it in (newest, running) if it and it.definition == scenario), None):
        same.source = source or same.source
        return own if same is newest else discard_draft(session, own.id, version=own.version)
    _require_sound(scenario, rulebook_for(session, own.agent_id))
    last = select(func.max(ScenarioVersion.version)).filter_by(scenario_id=own.id)
    own.version = session.scalars(last).one() + 1
    _add_version(session, own, scenario, source)
    _record(session, "scenario.edited", own)
    return own


def tie(session: Session, scenario_id: UUID, agent_id: UUID | None) -> None:
    """Choose whose rulebook the scenario is checked and previewed under from now on."""
    own = _in_use(session, scenario_id)
    if own.agent_id != agent_id:
        name = agents.get_agent(session, agent_id).name if agent_id else "none"
        own.agent_id = agent_id
        _record(session, "scenario.changed", own, agent=name)


def approve(session: Session, scenario_id: UUID, *, version: int, by: Caller) -> OwnScenario:
    """Let `version`, the one that the person has read, run. It is checked once more first."""
    if by.user_id is None:
        raise Forbidden("Only a person can approve a scenario. Sign in to the dashboard.")
    own = _in_use(session, scenario_id)
    if version != own.version:
        raise ScenarioChanged(own.version)
    if own.has_draft:
        draft = get_version(session, own)
        _require_sound(draft.definition, rulebook_for(session, own.agent_id))
        draft.approved_by, draft.approved_at = by.name, datetime.now(UTC)
        own.approved_version = own.version
        _record(session, "scenario.approved", own)
    return own


def discard_draft(session: Session, scenario_id: UUID, *, version: int) -> OwnScenario:
    """Go back to the approved version, if there is one. The draft stays in the history."""
    own = _in_use(session, scenario_id)
    if version != own.version:
        raise ScenarioChanged(own.version)
    if own.has_draft and own.approved_version:
        _record(session, "scenario.draft_discarded", own)
        own.version = own.approved_version
    return own


def archive(session: Session, scenario_id: UUID) -> OwnScenario:
    """It runs no more, and a saved suite that holds it is refused. Past runs stay."""
    own = get_scenario(session, scenario_id, lock=True)
    if not own.archived_at:
        own.archived_at, own.approved_version = datetime.now(UTC), None
        _record(session, "scenario.archived", own)
    return own


def restore(session: Session, scenario_id: UUID) -> OwnScenario:
    """Bring it back as a draft, since whatever it was archived for may still be wrong with it."""
    lock_library(session)
    own = get_scenario(session, scenario_id, lock=True)
    if own.archived_at:
        _require_room(session)
        own.archived_at = None
        _record(session, "scenario.restored", own)
    return own


def approved(session: Session, slugs: Collection[str] | None = None) -> dict[str, Scenario]:
    """The versions that run, in order of slug. Any of `slugs` that has none is left out."""
    query = (
        select(ScenarioVersion.definition)
        .join(OwnScenario)
        .where(ScenarioVersion.version == OwnScenario.approved_version)
        .where(OwnScenario.organisation_id == tenant_of(session))
        .order_by(OwnScenario.slug)
    )
    if slugs is not None:
        query = query.where(OwnScenario.slug.in_(slugs))
    return {scenario.slug: scenario for scenario in session.scalars(query)}


def get_scenario(session: Session, scenario_id: UUID, *, lock: bool = False) -> OwnScenario:
    try:
        return get_or_404(session, OwnScenario, scenario_id, lock=lock)
    except NotFound:
        raise NotFound("scenario") from None


def get_version(session: Session, own: OwnScenario, version: int | None = None) -> ScenarioVersion:
    """Without `version`, the one that an edit starts from."""
    if found := session.get(ScenarioVersion, (own.id, version or own.version)):
        return found
    raise NotFound("version of this scenario")


def by_slug(session: Session) -> dict[str, OwnScenario]:
    """All of the organisation's, archived ones too."""
    query = select(OwnScenario).filter_by(organisation_id=tenant_of(session))
    return {own.slug: own for own in session.scalars(query.order_by(OwnScenario.slug))}


def taken_slugs(session: Session) -> set[str]:
    query = select(OwnScenario.slug).filter_by(organisation_id=tenant_of(session))
    return set(session.scalars(query))


def rulebook_for(session: Session, agent_id: UUID | None) -> Rulebook:
    """A deleted agent's last rulebook still stands for the scenarios that were tied to it."""
    if agent_id is None:
        return Rulebook()
    return agents.current_rulebook(session, get_or_404(session, Agent, agent_id)).rules


def _in_use(session: Session, scenario_id: UUID) -> OwnScenario:
    own = get_scenario(session, scenario_id, lock=True)
    if own.archived_at:
        raise ScenarioArchived(own.slug)
    return own


def _require_free(slug: str, taken: Collection[str]) -> None:
    advice = f"Choose another, such as {slugs.free_slug(slug, taken)}"
    if slugs.is_reserved(slug):
        raise InvalidInput(Mistake("slug", f"{slug!r} is kept for built-in templates. {advice}"))
    if slug in taken:
        raise SlugTaken(f"Another scenario has the slug {slug!r}. {advice}.")


def _require_sound(scenario: Scenario, rulebook: Rulebook) -> None:
    if mistakes := check_scenario(scenario, rulebook, now=datetime.now(UTC)):
        raise InvalidInput(*mistakes)


def _require_room(session: Session) -> None:
    in_use = select(func.count(OwnScenario.id)).filter_by(
        organisation_id=tenant_of(session), archived_at=None
    )
    if session.scalars(in_use).one() >= MAX_IN_USE:
        raise TooManyScenarios(f"An organisation can use {MAX_IN_USE} scenarios. Archive some.")


def _add_version(
    session: Session, own: OwnScenario, scenario: Scenario, source: str | None
) -> None:
    session.add(
        ScenarioVersion(
            organisation_id=own.organisation_id,
            scenario_id=own.id,
            version=own.version,
            definition=scenario,
            source=source,
            saved_by=actor_of(session),
        )
    )
    session.flush()


def _record(session: Session, action: str, own: OwnScenario, **details: object) -> None:
    audit.record(session, action, own.slug, version=own.version, **details)
