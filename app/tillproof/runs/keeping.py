"""Keeping what an attempt ran as a scenario of the organisation's own."""

from uuid import UUID

from sqlalchemy.orm import Session, undefer

from tillproof.agents.models import Agent
from tillproof.infra.tables import get_or_404
from tillproof.runs.models import Attempt, Run, RunScenario
from tillproof.scenarios import service as scenarios
from tillproof.scenarios.models import Origin, OwnScenario


def keep_as_scenario(session: Session, attempt_id: UUID) -> OwnScenario:
    """A draft of the scenario as the run froze it, tied to the run's agent."""
    attempt = get_or_404(session, Attempt, attempt_id)
    run = session.get_one(Run, attempt.run_id)
    agent = session.get_one(Agent, run.agent_id)
    frozen = session.get_one(
        RunScenario, (run.id, attempt.position), options=[undefer(RunScenario.definition)]
    )
    note = f"Kept from attempt {attempt.number} of “{frozen.title}” against {agent.name}."
    if attempt.summary and (failure := attempt.summary.failure):
        note += f"\nExpected: {failure.expected}\nActual: {failure.actual}"
    return scenarios.save_draft(
        session,
        frozen.definition,
        agent_id=None if agent.deleted_at else agent.id,
        origin=Origin.ATTEMPT,
        note=note,
        free_slug=True,
        rulebook=run.rulebook,
    )
