"""The choice of agent, under whose rulebook a scenario is checked."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.agents.models import Agent
from tillproof.core.documents import Mistake
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form


def names(session: Session, *, keeping: UUID | None = None) -> dict[UUID, str]:
    """The organisation's agents, and `keeping` even if it has been deleted."""
    query = (
        select(Agent.id, Agent.name)
        .filter_by(organisation_id=tenant_of(session))
        .where(Agent.deleted_at.is_(None) | (Agent.id == keeping))
    )
    return {row.id: row.name for row in session.execute(query.order_by(Agent.name))}


def options(
    session: Session, *, keeping: UUID | None = None, blank: str = "The default rulebook"
) -> list[tuple[UUID | str, str]]:
    agents = names(session, keeping=keeping).items()
    return [("", blank), *((agent_id, f"The rulebook of {name}") for agent_id, name in agents)]


def chosen(session: Session, form: Form, *, keeping: UUID | None = None) -> UUID | None:
    known = {str(agent_id): agent_id for agent_id in names(session, keeping=keeping)}
    if form.text("agent") not in ("", *known):
        raise InvalidInput(Mistake("agent", "That agent is not here; choose another"))
    return known.get(form.text("agent"))
