"""Own scenarios as their readers see them, for the API and the pages alike."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import Select, func, select, tuple_
from sqlalchemy.orm import Session

from tillproof.agents.models import Agent
from tillproof.core.scenarios.files import to_content
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.spoken_requests import unrequested
from tillproof.infra.database import tenant_of
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.settings import settings
from tillproof.infra.tables import get_or_404
from tillproof.scenarios import service
from tillproof.scenarios.models import OwnScenario, ScenarioVersion, State
from tillproof.scenarios.schemas import ScenarioFilters, ScenarioOut, VersionOut


def list_scenarios(session: Session, paging: Paging, filters: ScenarioFilters) -> Page[ScenarioOut]:
    rows, cursor = newest_first(session, OwnScenario, matching(session, filters), paging)
    return Page(data=describe_all(session, rows), next_cursor=cursor)


def matching(session: Session, filters: ScenarioFilters) -> Select[OwnScenario]:
    query = select(OwnScenario).filter_by(organisation_id=tenant_of(session))
    if filters.agent_id:
        get_or_404(session, Agent, filters.agent_id)
    query = query.filter_by(
        **filters.model_dump(include={"origin", "agent_id", "slug"}, exclude_none=True)
    )
    if filters.state is State.ARCHIVED:
        return query.where(OwnScenario.archived_at.is_not(None))
    if filters.state is State.APPROVED:
        query = query.where(OwnScenario.approved_version.is_not(None))
    if filters.state is State.DRAFT:
        query = query.where(OwnScenario.version.is_distinct_from(OwnScenario.approved_version))
    return query.filter_by(archived_at=None)


def counts(session: Session, filters: ScenarioFilters) -> dict[str, int]:
    """How many each state would show with the other filters. No state is the empty name."""

    def count(state: State | None) -> int:
        query = matching(session, filters.model_copy(update={"state": state}))
        return session.scalars(query.with_only_columns(func.count(OwnScenario.id))).one()

    return {state or "": count(state) for state in (None, *State)}


def describe(session: Session, own: OwnScenario) -> ScenarioOut:
    return _out(own, service.get_version(session, own).definition)


def describe_all(session: Session, rows: Sequence[OwnScenario]) -> list[ScenarioOut]:
    return [_out(own, it) for own, it in zip(rows, definitions(session, rows), strict=True)]


def definitions(session: Session, rows: Sequence[OwnScenario]) -> list[Scenario]:
    """For each, its draft if it has one, or else its approved version."""
    key = tuple_(ScenarioVersion.scenario_id, ScenarioVersion.version)
    query = select(ScenarioVersion.definition).where(key.in_([(it.id, it.version) for it in rows]))
    found = {scenario.slug: scenario for scenario in session.scalars(query)}
    return [found[own.slug] for own in rows]


def history(session: Session, scenario_id: UUID) -> Sequence[ScenarioVersion]:
    """Newest first."""
    own = service.get_scenario(session, scenario_id)
    query = select(ScenarioVersion).filter_by(scenario_id=own.id)
    return session.scalars(query.order_by(ScenarioVersion.version.desc())).all()


def version_out(version: ScenarioVersion) -> VersionOut:
    stored = {name: getattr(version, name) for name in VersionOut.model_fields}
    return VersionOut(**stored | {"definition": to_content(version.definition)})


def _out(own: OwnScenario, scenario: Scenario) -> ScenarioOut:
    derived = {
        "url": f"{settings().public_url}/scenarios/{own.id}",
        "title": scenario.title,
        "rule": scenario.rule,
        "definition": to_content(scenario),
        "warnings": [str(it) for it in unrequested(scenario)],
    }
    stored = {name: getattr(own, name) for name in ScenarioOut.model_fields.keys() - derived.keys()}
    return ScenarioOut(**stored, **derived)
