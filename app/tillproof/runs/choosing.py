"""Which kind of sandbox a run, an attempt or a connection test gets. Nothing else asks."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentSettings
from tillproof.connected import accounts
from tillproof.connected.sandbox import ConnectedSandbox
from tillproof.connectors.halting import Halt
from tillproof.infra.database import tenant_session
from tillproof.runs import fixed_keys
from tillproof.runs.journal import Journal
from tillproof.runs.stragglers import RingSandbox
from tillproof.sandboxes import keys
from tillproof.sandboxes.sandbox import Capabilities, Sandbox
from tillproof.sandboxes.twin import TwinSandbox


def settings_of(agent: Agent, lease_id: UUID | None = None) -> AgentSettings:
    """A lease's key, like those of a sample or a prompt, leads only to the built-in sandbox."""
    connected = agent.connected_sandbox and keys.takes_keys(agent) and not lease_id
    return AgentSettings.model_validate(agent).model_copy(update={"connected_sandbox": connected})


def capabilities_of(settings: AgentSettings) -> Capabilities:
    return (ConnectedSandbox if settings.connected_sandbox else TwinSandbox).capabilities


def ring_for(session: Session, agent: Agent, lease_id: UUID | None) -> UUID | None:
    """What a new run's attempts take turns on, if anything. Hold the limits lock."""
    if settings_of(agent, lease_id).connected_sandbox:
        return accounts.ring_of(accounts.require(session).organisation_id)
    ring = fixed_keys.ring_for(session, agent, lease_id)
    return ring.id if ring else None


def sandbox_for(journal: Journal, sandbox_id: UUID, halt: Halt) -> Sandbox:
    """A new one, or the one of that id which an interruption has left behind."""
    job = journal.job
    if job.agent.connected_sandbox:
        ending = fixed_keys.cut_off(job.agent)
        return ConnectedSandbox(journal.organisation_id, sandbox_id, halt=halt, ending=ending)
    if job.key_ring_id:
        return RingSandbox(journal, sandbox_id, job.key_ring_id)
    return TwinSandbox(journal.organisation_id, sandbox_id)


@contextmanager
def sandbox_for_test(agent: Agent, sandbox_id: UUID, halt: Halt) -> Iterator[Sandbox]:
    """Raises if the agent's key or account is missing or busy."""
    organisation_id, settings = agent.organisation_id, settings_of(agent)
    if not settings.connected_sandbox:
        with fixed_keys.sandbox_for_test(agent, sandbox_id) as on_the_twin:
            yield on_the_twin
        return
    with accounts.held(organisation_id):
        with tenant_session(organisation_id) as session:
            fixed_keys.close_left_open(session, accounts.ring_of(organisation_id))
        ending = fixed_keys.ending_of(settings, [], called_after=False)
        sandbox = ConnectedSandbox(organisation_id, sandbox_id, halt=halt, ending=ending)
        try:
            yield sandbox
        finally:
            sandbox.release()
