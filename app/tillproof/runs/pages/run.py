from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tillproof.accounts.auth import MayRead, MayRun
from tillproof.agents.models import Agent
from tillproof.billing import meter
from tillproof.core.grading.result import Verdict
from tillproof.infra.errors import NotFound
from tillproof.infra.fields import Input
from tillproof.infra.forms import Submitted
from tillproof.infra.pages import redirect, render
from tillproof.privacy import retention
from tillproof.reviews.service import review_of_run
from tillproof.runs import reruns, results, service, tally
from tillproof.runs.models import Run, RunScenario
from tillproof.runs.schemas import RunOut, ScenarioResult, Skipped, VerdictInAnyCase

router = APIRouter()
_ATTEMPTS_A_PAGE = 100
_ROWS_A_PAGE = 60
_WORST_FIRST = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS)


@dataclass(frozen=True)
class _Row:
    result: ScenarioResult | Skipped
    planned: int

    @property
    def verdict(self) -> Verdict | None:
        return None if isinstance(self.result, Skipped) else self.result.verdict

    @property
    def skipped(self) -> bool:
        return isinstance(self.result, Skipped)


class _Listing(Input):
    verdict: VerdictInAnyCase | None = None
    after: int = Field(default=0, ge=0)


@router.get("/runs/{run_id}")
def run_page(request: Request, caller: MayRead, run_id: UUID, form: Submitted) -> Response:
    listing = _Listing()
    with form:
        listing = form.parse(_Listing)
    with caller.session() as session:
        run = results.get_run(session, run_id)
        rows = _rows(run, tally.scenarios_of(session, run_id))
        wanted = [row for row in rows if listing.verdict in (None, row.verdict)]
        agent = session.get_one(Agent, run.agent_id)
        return render(
            request,
            "runs/run.html",
            run=run,
            rows=wanted[listing.after : listing.after + _ROWS_A_PAGE],
            listing=listing,
            listed=len(wanted),
            paged=len(rows) > _ROWS_A_PAGE or listing != _Listing(),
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
    with caller.session() as session:
        run = results.get_run(session, run_id)
    scenario = _by_slug(run).get(form.text("scenario"))
    if scenario is None:
        raise NotFound("scenario")
    listing = _Listing()
    with form:
        listing = form.parse(_Listing)
    wanted = [
        it
        for it in scenario.attempts
        if it.number > listing.after and listing.verdict in (None, it.verdict)
    ]
    return render(
        request,
        "runs/attempts.html",
        status=form.status,
        form=form,
        run=run,
        scenario=scenario,
        verdict=listing.verdict,
        attempts=wanted[:_ATTEMPTS_A_PAGE],
        more=len(wanted) > _ATTEMPTS_A_PAGE,
    )


def _by_slug(run: RunOut) -> dict[str, ScenarioResult | Skipped]:
    return {it.scenario: it for it in run.results} | {it.scenario: it for it in run.skipped}


def _rows(run: RunOut, scenarios: Sequence[RunScenario]) -> list[_Row]:
    """In the run's own order until it has finished, so that no row moves while it is watched.

    A run of several pages has its worst first all along, or nobody would see them.
    """
    found = _by_slug(run)
    rows = [_Row(found[it.slug], it.attempts) for it in scenarios]
    if not run.finished_at and len(rows) <= _ROWS_A_PAGE:
        return sorted(rows, key=lambda row: not row.planned)
    return sorted(rows, key=lambda row: (*_WORST_FIRST, None).index(row.verdict))
