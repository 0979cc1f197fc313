"""Registering agents, and keeping every version of their rulebooks."""

import json
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit
from uuid import UUID

from psycopg.errors import UniqueViolation
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from tillproof.agents.models import UNIQUE_NAME, Agent, RulebookVersion
from tillproof.agents.schemas import AgentChanges, AgentOut, NewAgent
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, NotFound, ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.secrets import decrypt, encrypt
from tillproof.infra.tables import get_or_404


class AgentNameTaken(ServiceError):
    code, status = "agent_name_taken", 409


def create_agent(session: Session, new: NewAgent) -> Agent:
    fields = new.model_dump(exclude={"headers", "rulebook"})
    agent = Agent(organisation_id=tenant_of(session), rulebook_version=0, **fields)
    _set_headers(agent, new.headers)
    session.add(agent)
    _flush_name(session, agent.name)
    _add_version(session, agent, new.rulebook)
    return agent


def get_agent(session: Session, agent_id: UUID, *, lock: bool = False) -> Agent:
    agent = get_or_404(session, Agent, agent_id, lock=lock)
    if agent.deleted_at:
        raise NotFound("agent")
    return agent


def list_agents(session: Session, paging: Paging, *, name: str | None = None) -> Page[AgentOut]:
    query = select(Agent).filter_by(deleted_at=None)
    if name is not None:
        query = query.filter_by(name=name)
    agents, cursor = newest_first(session, Agent, query, paging)
    return Page(data=[AgentOut.model_validate(agent) for agent in agents], next_cursor=cursor)


def change_agent(session: Session, agent_id: UUID, changes: AgentChanges) -> Agent:
    agent = get_agent(session, agent_id, lock=True)
    if "headers" in changes.model_fields_set:
        _set_headers(agent, changes.headers or {})
    elif agent.sealed_headers and changes.url and _origin(changes.url) != _origin(agent.url):
        # Otherwise anyone who can edit the agent could read its credentials at their own server.
        raise InvalidInput(Mistake("headers", "Give the headers again when the URL's host changes"))
    for name, value in changes.model_dump(exclude_unset=True, exclude={"headers"}).items():
        setattr(agent, name, value)
    _flush_name(session, agent.name)
    return agent


def delete_agent(session: Session, agent_id: UUID) -> None:
    """Forget the agent's credentials and free its name. Its runs stay."""
    agent = get_agent(session, agent_id, lock=True)
    _set_headers(agent, {})
    agent.deleted_at = func.now()


def open_headers(sealed: bytes | None, *, organisation_id: UUID) -> dict[str, str]:
    return json.loads(decrypt(sealed, organisation_id=organisation_id)) if sealed else {}


def current_rulebook(session: Session, agent: Agent) -> RulebookVersion:
    return session.get_one(RulebookVersion, (agent.id, agent.rulebook_version))


def rulebook_history(session: Session, agent_id: UUID) -> Sequence[RulebookVersion]:
    query = select(RulebookVersion).filter_by(agent_id=get_agent(session, agent_id).id)
    return session.scalars(query.order_by(RulebookVersion.version.desc())).all()


def save_rulebook(session: Session, agent_id: UUID, rules: Rulebook) -> RulebookVersion:
    """Make `rules` the agent's rulebook. Saving the same rules again adds no version."""
    agent = get_agent(session, agent_id, lock=True)
    current = current_rulebook(session, agent)
    return current if current.rules == rules else _add_version(session, agent, rules)


def _add_version(session: Session, agent: Agent, rules: Rulebook) -> RulebookVersion:
    agent.rulebook_version += 1
    version = RulebookVersion(
        organisation_id=agent.organisation_id,
        agent_id=agent.id,
        version=agent.rulebook_version,
        rules=rules,
    )
    session.add(version)
    session.flush()
    return version


def _set_headers(agent: Agent, headers: Mapping[str, str]) -> None:
    plain = json.dumps(headers).encode()
    agent.sealed_headers = (
        encrypt(plain, organisation_id=agent.organisation_id) if headers else None
    )
    agent.header_names = sorted(headers)


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc


def _flush_name(session: Session, name: str) -> None:
    try:
        session.flush()
    except IntegrityError as error:
        cause = error.orig
        if isinstance(cause, UniqueViolation) and cause.diag.constraint_name == UNIQUE_NAME:
            raise AgentNameTaken(f"The name {name!r} is taken by another agent.") from None
        raise
