"""The list of agents, and each one's own page."""

import shlex
from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts.auth import MayRead
from tillproof.agents import service
from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentOut, RulebookOut
from tillproof.billing import plans
from tillproof.billing.models import Limit
from tillproof.core.grading.result import Verdict
from tillproof.infra.pages import render
from tillproof.infra.paging import Paging
from tillproof.runs import results
from tillproof.runs.models import Run
from tillproof.runs.schemas import RunBrief

router = APIRouter()
_RECENT_RUNS = Paging(limit=5)


@router.get("/agents")
def agents_page(request: Request, caller: MayRead, paging: Annotated[Paging, Query()]) -> Response:
    with caller.session() as session:
        page = service.list_agents(session, paging)
        latest = _latest_runs(session, page.data)
        used, limit = service.count_agents(session), plans.terms(session).limits[Limit.AGENTS]
    return render(request, "agents/list.html", page=page, latest=latest, used=used, limit=limit)


@router.get("/agents/{agent_id}")
def agent_page(request: Request, caller: MayRead, agent_id: UUID) -> Response:
    with caller.session() as session:
        agent = service.get_agent(session, agent_id)
        rulebook = RulebookOut.model_validate(service.current_rulebook(session, agent))
        runs = results.list_runs(session, _RECENT_RUNS, agent_id=agent_id).data
    # Only an agent that has called its sandbox can pass or fail.
    graded = any(run.verdict in (Verdict.PASS, Verdict.FAIL) for run in runs)
    connected = bool(agent.sample or agent.connected_at or graded)
    return render(
        request,
        "agents/agent.html",
        agent=agent,
        rulebook=rulebook,
        runs=runs,
        connected=connected,
        command=shlex.join(["tillproof", "run", "--agent", agent.name, "--relay", agent.url]),
    )


def _latest_runs(session: Session, agents: Sequence[AgentOut]) -> dict[UUID, RunBrief]:
    newest = select(Run.id).where(Run.agent_id == Agent.id).order_by(Run.created_at.desc()).limit(1)
    listed = Agent.id.in_([agent.id for agent in agents])
    run_ids = session.scalars(select(newest.scalar_subquery()).select_from(Agent).where(listed))
    runs = session.scalars(select(Run).where(Run.id.in_(list(run_ids)))).all()
    return {run.agent_id: run for run in results.briefs(session, runs)}
