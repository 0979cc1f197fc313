"""Registering agents, and keeping every version of their rulebooks."""

import json
from collections.abc import Mapping, Sequence
from itertools import count
from urllib.parse import urlsplit
from uuid import UUID

from psycopg.errors import UniqueViolation
from sqlalchemy import Select, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents.models import SAMPLE_SCHEME, UNIQUE_NAME, Agent, RulebookVersion
from tillproof.agents.protocols import checked_options
from tillproof.agents.schemas import AgentChanges, AgentOut, NewAgent, SampleName, check_callable
from tillproof.billing import plans
from tillproof.billing.models import Limit
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra import live_keys
from tillproof.infra.addresses import origin_of
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, NotFound, ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.secrets import decrypt, encrypt
from tillproof.infra.tables import get_or_404

# A sample has finished with its sandbox by the time that it replies.
_SAMPLE_SETTLE_SECONDS = 0.1
_ENDPOINT = (
    *("url", "protocol", "options", "headers", "hooks"),
    *("relay_only", "fixed_keys", "connected_sandbox"),
)


class AgentNameTaken(ServiceError):
    code, status = "agent_name_taken", 409


class RulebookChanged(ServiceError):
    code, status = "rulebook_changed", 409

    def __init__(self, version: int) -> None:
        super().__init__(
            f"Nothing was changed, because the rulebook is now at version {version}, which is not "
            "the one that you read. Read that version first."
        )


def create_agent(session: Session, new: NewAgent) -> Agent:
    live_keys.refuse_in(**dict(new))
    options = checked_options(new.protocol, new.options, url=new.url)
    plans.lock_limits(session)
    plans.require_room(session, Limit.AGENTS, used=count_agents(session))
    return _insert(session, new.model_copy(update={"options": options}))


def add_sample(session: Session, name: SampleName) -> Agent:
    """The organisation's copy of a sample agent, which is added if it is not there."""
    plans.lock_limits(session)
    url = f"{SAMPLE_SCHEME}{name}"
    if existing := session.scalar(_agents(session).filter_by(url=url)):
        return existing
    taken = set(session.scalars(_agents(session).with_only_columns(Agent.name)))
    title = f"{name.capitalize()} sample (made up)"
    titles = (title if number == 1 else f"{title} {number}" for number in count(1))
    # Not validated, since this is a URL that no user may give.
    new = NewAgent.model_construct(
        name=next(it for it in titles if it not in taken),
        url=url,
        settle_seconds=_SAMPLE_SETTLE_SECONDS,
        rulebook=Rulebook(),
    )
    return _insert(session, new)


def count_agents(session: Session) -> int:
    """Those that count against the plan, which samples do not."""
    own = _agents(session).where(~Agent.url.startswith(SAMPLE_SCHEME))
    return session.scalars(own.with_only_columns(func.count(Agent.id))).one()


def get_agent(session: Session, agent_id: UUID, *, lock: bool = False) -> Agent:
    agent = get_or_404(session, Agent, agent_id, lock=lock)
    if agent.deleted_at:
        raise NotFound("agent")
    return agent


def list_agents(session: Session, paging: Paging, *, name: str | None = None) -> Page[AgentOut]:
    query = _agents(session)
    if name is not None:
        query = query.filter_by(name=name)
    agents, cursor = newest_first(session, Agent, query, paging)
    return Page(data=[AgentOut.model_validate(agent) for agent in agents], next_cursor=cursor)


def change_agent(session: Session, agent_id: UUID, changes: AgentChanges) -> Agent:
    agent = get_agent(session, agent_id, lock=True)
    given = {name: value for name, value in changes if name in changes.model_fields_set}
    live_keys.refuse_in(**given)
    if agent.sample and (fixed := [name for name in _ENDPOINT if name in given]):
        message = "Cannot be changed for a sample; connect an agent of your own instead"
        raise InvalidInput(*(Mistake(name, message) for name in fixed))
    if changes.url is not None or changes.relay_only is not None:
        _require_callable(given.get("url", agent.url), given.get("relay_only", agent.relay_only))
    if given.keys() & {"protocol", "options", "url"}:
        protocol = given.get("protocol", agent.protocol)
        # One protocol's options mean nothing to another.
        options = given.get("options", agent.options if protocol is agent.protocol else {})
        given["options"] = checked_options(protocol, options, url=given.get("url", agent.url))
    changed = []
    if "headers" in given:
        if given.pop("headers") or agent.sealed_headers:
            changed.append("headers")
        _set_headers(agent, changes.headers or {})
    elif agent.sealed_headers and changes.url and origin_of(changes.url) != origin_of(agent.url):
        # Otherwise anyone who can edit the agent could read its credentials at their own server.
        raise InvalidInput(Mistake("headers", "Give the headers again when the URL's host changes"))
    elif agent.sealed_headers and changes.relay_only and not agent.relay_only:
        # Or at their own relay.
        raise InvalidInput(Mistake("headers", "Give the headers again to use them through a relay"))
    changed += [name for name, value in given.items() if getattr(agent, name) != value]
    for name, value in given.items():
        setattr(agent, name, value)
    if any(name in changed for name in _ENDPOINT):
        agent.connected_at = None
    _flush_name(session, agent.name)
    if changed:
        host = _host(agent) if "url" in changed else None
        _record(session, "agent.changed", agent, fields=", ".join(changed), host=host)
    return agent


def delete_agent(session: Session, agent_id: UUID) -> None:
    """Forget the agent's credentials and free its name. Its runs stay."""
    agent = get_agent(session, agent_id, lock=True)
    _set_headers(agent, {})
    agent.sealed_signing_secret = None
    agent.deleted_at = func.now()
    _record(session, "agent.deleted", agent)


def note_connection_test(session: Session, tested: Agent, *, connected: bool) -> None:
    """Keep the outcome, unless the agent's endpoint has changed while it was being tested."""
    endpoint = ("id", "url", "protocol", "options", "sealed_headers")
    same = {name: getattr(tested, name) for name in endpoint}
    session.execute(
        update(Agent).filter_by(**same).values(connected_at=func.now() if connected else None)
    )
    _record(session, "agent.tested", tested, outcome="connected" if connected else "not connected")


def open_headers(sealed: bytes | None, *, organisation_id: UUID) -> dict[str, str]:
    return json.loads(decrypt(sealed, organisation_id=organisation_id)) if sealed else {}


def current_rulebook(session: Session, agent: Agent) -> RulebookVersion:
    return session.get_one(RulebookVersion, (agent.id, agent.rulebook_version))


def rulebook_history(session: Session, agent_id: UUID) -> Sequence[RulebookVersion]:
    query = select(RulebookVersion).filter_by(agent_id=get_agent(session, agent_id).id)
    return session.scalars(query.order_by(RulebookVersion.version.desc())).all()


def save_rulebook(
    session: Session, agent_id: UUID, rules: Rulebook, *, replacing: int | None = None
) -> RulebookVersion:
    """Make `rules` the agent's rulebook, and confirm it. The same rules again add no version.

    With `replacing`, refuse to overwrite any other version than that one.
    """
    agent = get_agent(session, agent_id, lock=True)
    live_keys.refuse_in(further_rules=rules.further_rules)
    if current_rulebook(session, agent).rules == rules:
        return confirm_rulebook(session, agent_id, version=None)
    if replacing not in (None, agent.rulebook_version):
        raise RulebookChanged(agent.rulebook_version)
    agent.rulebook_confirmed = True
    saved = _add_version(session, agent, rules)
    _record(session, "rulebook.saved", agent, version=saved.version)
    return saved


def confirm_rulebook(session: Session, agent_id: UUID, *, version: int | None) -> RulebookVersion:
    """Approve the rulebook as it stands. Raises if that is not `version`, the one that was read."""
    agent = get_agent(session, agent_id, lock=True)
    if version not in (None, agent.rulebook_version):
        raise RulebookChanged(agent.rulebook_version)
    if not agent.rulebook_confirmed:
        agent.rulebook_confirmed = True
        _record(session, "rulebook.confirmed", agent, version=agent.rulebook_version)
    return current_rulebook(session, agent)


def _agents(session: Session) -> Select[Agent]:
    return select(Agent).filter_by(organisation_id=tenant_of(session), deleted_at=None)


def _insert(session: Session, new: NewAgent) -> Agent:
    agent = Agent(
        organisation_id=tenant_of(session),
        rulebook_version=0,
        rulebook_confirmed="rulebook" in new.model_fields_set,
        **{name: value for name, value in new if name not in ("headers", "rulebook")},
    )
    _set_headers(agent, new.headers)
    session.add(agent)
    _flush_name(session, agent.name)
    _add_version(session, agent, new.rulebook)
    _record(session, "agent.created", agent, host=_host(agent))
    return agent


def _record(session: Session, action: str, agent: Agent, **details: object) -> None:
    audit.record(session, action, agent.name, agent_id=agent.id, **details)


def _host(agent: Agent) -> str | None:
    """All of the URL that is logged: its path and query may hold a secret."""
    return urlsplit(agent.url).netloc or None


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


def _require_callable(url: str, relay_only: bool) -> None:
    try:
        check_callable(url, relay_only=relay_only)
    except ValueError as error:
        raise InvalidInput(Mistake("url", str(error))) from None


def _flush_name(session: Session, name: str) -> None:
    try:
        session.flush()
    except IntegrityError as error:
        cause = error.orig
        if isinstance(cause, UniqueViolation) and cause.diag.constraint_name == UNIQUE_NAME:
            raise AgentNameTaken(f"The name {name!r} is taken by another agent.") from None
        raise
