"""What a launch asks about the own scenarios in it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.core.documents import Mistake
from tillproof.core.scenarios.checking import conflict_with
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.scenarios.models import OwnScenario, ScenarioVersion, State

_WHY_NOT = {
    State.DRAFT: "is a draft, and runs once a person has approved it in the dashboard",
    State.ARCHIVED: "is archived; restore and approve it, or leave it out",
}


def why_not(own: OwnScenario) -> str:
    """Why a scenario that is not approved cannot run."""
    return f"The scenario {own.slug!r} {_WHY_NOT[own.state]}"


def cleared_versions(
    session: Session, scenarios: Sequence[Scenario], rulebook: Rulebook, *, field: str
) -> dict[str, int]:
    """The version of each own scenario among `scenarios`, by slug.

    Refuses one that has been withdrawn since a run froze it, or that does not hold under
    `rulebook`: it may have been approved under another, and would then give a wrong verdict.
    """
    wanted = {scenario.slug: scenario for scenario in scenarios}
    once_approved = (
        select(OwnScenario, ScenarioVersion)
        .join(ScenarioVersion)
        .where(OwnScenario.organisation_id == tenant_of(session), OwnScenario.slug.in_(wanted))
        .where(ScenarioVersion.approved_at.is_not(None))
        .order_by(ScenarioVersion.version)
    )
    found = {
        own: version.version
        for own, version in session.execute(once_approved)
        if version.definition == wanted[own.slug]
    }
    objections = (_objection(own, wanted[own.slug], rulebook) for own in found)
    if mistakes := [Mistake(field, it) for it in objections if it]:
        raise InvalidInput(*mistakes)
    return {own.slug: version for own, version in found.items()}


def _objection(own: OwnScenario, scenario: Scenario, rulebook: Rulebook) -> str | None:
    if own.state is not State.APPROVED:
        return why_not(own)
    conflict = conflict_with(scenario, rulebook, now=datetime.now(UTC))
    return conflict and f"{own.slug!r} cannot run. {conflict}"
