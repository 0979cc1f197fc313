from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tillproof.accounts.auth import MayRead, MayRun
from tillproof.agents.models import Agent
from tillproof.billing import meter
from tillproof.infra.fields import Input
from tillproof.infra.forms import Submitted
from tillproof.infra.pages import redirect, render
from tillproof.privacy import retention
from tillproof.reviews.service import review_of_run
from tillproof.runs import grid, reruns, results, service
from tillproof.runs.models import Run
from tillproof.runs.schemas import VerdictInAnyCase

router = APIRouter()
_ATTEMPTS_A_PAGE = 100


class _Listing(Input):
    verdict: VerdictInAnyCase | None = None
    after: int = Field(default=0, ge=0, le=1_000_000)


@router.get("/runs/{run_id}")
def run_page(request: Request, caller: MayRead, run_id: UUID, form: Submitted) -> Response:
    listing = _Listing()
    with form:
        listing = form.parse(_Listing)
    with caller.session() as session:
        shown = grid.grid_of(session, run_id, verdict=listing.verdict, after=listing.after)
        run = shown.run
        agent = session.get_one(Agent, run.agent_id)
        return render(
            request,
            "runs/run.html",
            run=run,
            rows=shown.rows,
            probes=shown.probes,
            probing=shown.probing,
            listing=listing,
            listed=shown.listed,
            paged=shown.paged or listing != _Listing(),
            most_cells=grid.MOST_CELLS,
            policy=results.policy_of(session, run_id),
            agent_kept=not agent.deleted_at,
            needs_relay=agent.relay_only,
            given_back=meter.was_given_back(session, run_id),
            earlier_kept=bool(run.rerun_of and session.get(Run, run.rerun_of)),
            whole_run_id=reruns.whole_run_behind(session, run_id),
            review=review_of_run(session, run_id),
            deleted_on=run.finished_at and retention.deletion_due(session, run.finished_at),
            key=uuid4(),
        )


@router.post("/runs/{run_id}/stop")
def stop_run(caller: MayRun, run_id: UUID) -> Response:
    with caller.session() as session:
        stopping = service.stop(session, run_id).stopping
    return redirect(f"/runs/{run_id}", None if stopping else "The run had finished already.")


@router.get("/runs/{run_id}/attempts")
def attempts_page(request: Request, caller: MayRead, run_id: UUID, form: Submitted) -> Response:
    """One scenario's attempts, for a run that has too many for its grid."""
    listing = _Listing()
    with form:
        listing = form.parse(_Listing)
    with caller.session() as session:
        run = results.get_run_brief(session, run_id)
        scenario = grid.scenario_called(session, run_id, form.text("scenario"))
        count = grid.count_attempts(session, run_id, scenario.position)
        wanted = grid.attempts_of(
            session,
            scenario,
            verdict=listing.verdict,
            after=listing.after,
            limit=_ATTEMPTS_A_PAGE + 1,
        )
    return render(
        request,
        "runs/attempts.html",
        status=form.status,
        form=form,
        run=run,
        scenario=scenario,
        count=count,
        verdict=listing.verdict,
        attempts=wanted[:_ATTEMPTS_A_PAGE],
        more=len(wanted) > _ATTEMPTS_A_PAGE,
    )
