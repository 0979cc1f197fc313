from fastapi import APIRouter, Request, Response
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from tillproof.accounts.auth import MayRead
from tillproof.agents.models import Agent
from tillproof.infra.database import tenant_of
from tillproof.infra.forms import Submitted
from tillproof.infra.pages import render
from tillproof.infra.paging import Paging
from tillproof.runs import results, trends
from tillproof.runs.models import Run
from tillproof.runs.pages import chart
from tillproof.runs.schemas import RunFilters
from tillproof.suites import service as suites

router = APIRouter()
_RUNS_A_PAGE = 25


@router.get("/runs")
def history_page(request: Request, caller: MayRead, form: Submitted) -> Response:
    page, charts = None, []
    with form, caller.session() as session:
        filters = form.parse(RunFilters)
        paging = form.parse(Paging, limit=form.text("limit") or _RUNS_A_PAGE)
        page = results.list_runs(session, paging, filters=filters)
        if not paging.cursor:
            charts = [chart.draw(trend) for trend in trends.recent(session, filters)]
    with caller.session() as session:
        agents = _agent_options(session)
        suite_options = {suite.slug: suite.name for suite in suites.list_suites(session)}
    if suite := form.text("suite"):
        suite_options.setdefault(suite, suite)
    return render(
        request,
        "runs/list.html",
        status=form.status,
        form=form,
        page=page,
        charts=charts,
        filters={name: form.text(name) for name in RunFilters.model_fields if form.text(name)},
        agents=agents,
        suites=list(suite_options.items()),
    )


def _agent_options(session: Session) -> list[tuple[str, str]]:
    """Every agent, and deleted ones for as long as they have runs."""
    has_runs = exists().where(Run.agent_id == Agent.id)
    query = select(Agent.id, Agent.name, Agent.deleted_at).where(
        Agent.organisation_id == tenant_of(session), Agent.deleted_at.is_(None) | has_runs
    )
    return [
        (str(row.id), f"{row.name} (deleted)" if row.deleted_at else row.name)
        for row in session.execute(query.order_by(Agent.name))
    ]
