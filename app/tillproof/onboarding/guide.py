"""The first-run guide. Its steps are read from what the organisation has, so none is stored."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.agents.models import SAMPLE_SCHEME, Agent
from tillproof.runs import service as runs
from tillproof.runs.models import Phase, Run
from tillproof.runs.schemas import NewRun

_IS_SAMPLE = Agent.url.startswith(SAMPLE_SCHEME)


@dataclass(frozen=True)
class Guide:
    sample_run_id: UUID | None
    agent: Agent | None
    """Their own, and the newest."""


def guide_for(session: Session) -> Guide | None:
    """None once an agent of their own has got past the connection probe."""
    run_ids = select(Run.id).join(Agent).limit(1)
    if session.scalar(run_ids.where(~_IS_SAMPLE, Run.phase == Phase.SUITE)):
        return None
    own = select(Agent).where(~_IS_SAMPLE, Agent.deleted_at.is_(None))
    return Guide(
        sample_run_id=session.scalar(run_ids.where(_IS_SAMPLE).order_by(Run.created_at.desc())),
        agent=session.scalar(own.order_by(Agent.created_at.desc()).limit(1)),
    )


def run_sample(session: Session) -> Run:
    """Test the careless sample. Asking again gives the same run, so a double click counts once."""
    agent = agents.add_sample(session, "careless")
    new = NewRun(agent_id=agent.id, suite="templates")
    return runs.launch(session, new, idempotency_key=f"first-run-guide:{agent.id}")
