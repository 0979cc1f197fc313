from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Header, Query

from tillproof.accounts.auth import KeyToRead, KeyToRun
from tillproof.infra.fields import Label
from tillproof.infra.paging import Page, Paging
from tillproof.runs import dispatch, reruns, results, service, trends
from tillproof.runs.schemas import (
    AttemptOut,
    Estimate,
    NewRun,
    Rerun,
    RunBrief,
    RunFilters,
    RunOut,
    Trend,
)

router = APIRouter(tags=["Runs"])

IdempotencyKey = Annotated[
    Label | None,
    Header(alias="Idempotency-Key", description="Repeat a request without a second run."),
]


class RunQuery(Paging, RunFilters):
    agent_id: UUID | None = None
    """The same as `agent`."""


@router.post("/runs", status_code=202)
def launch_run(caller: KeyToRun, new: NewRun, idempotency_key: IdempotencyKey = None) -> RunOut:
    """Launch a run, then poll it until `status` is `completed` or `stopped`. 402 past the plan."""
    with caller.session() as session:
        run = service.launch(session, new, idempotency_key=idempotency_key)
        launched = results.get_run(session, run.id)
    dispatch.wake()
    return launched


@router.post("/runs/estimate")
def estimate_run(caller: KeyToRun, new: NewRun) -> Estimate:
    """How large a launch would be, and what the rulebook would skip. It launches nothing."""
    with caller.session() as session:
        return service.estimate(session, new)


@router.get("/runs")
def list_runs(caller: KeyToRead, query: Annotated[RunQuery, Query()]) -> Page[RunBrief]:
    """The organisation's runs, newest first."""
    with caller.session() as session:
        return results.list_runs(session, query, agent_id=query.agent_id, filters=query)


@router.get("/runs/trends")
def list_trends(caller: KeyToRead, filters: Annotated[RunFilters, Query()]) -> Page[Trend]:
    """The history's charts: recent finished runs by agent and suite, without partial re-runs."""
    with caller.session() as session:
        return Page(data=trends.recent(session, filters))


@router.get("/runs/{run_id}")
def get_run(caller: KeyToRead, run_id: UUID) -> RunOut:
    """A run's verdict, and that of each scenario and attempt so far."""
    with caller.session() as session:
        return results.get_run(session, run_id)


@router.post("/runs/{run_id}/stop", status_code=202)
def stop_run(caller: KeyToRun, run_id: UUID) -> RunOut:
    """Break off the turns under way, and grade what was done. A stopped run never passes."""
    with caller.session() as session:
        return results.get_run(session, service.stop(session, run_id).id)


@router.post("/runs/{run_id}/rerun", status_code=202)
def rerun(
    caller: KeyToRun,
    run_id: UUID,
    wanted: Rerun | None = None,
    idempotency_key: IdempotencyKey = None,
) -> RunOut:
    """Launch a finished run's failed scenarios again, against the agent as it is now."""
    with caller.session() as session:
        run = reruns.launch(session, run_id, wanted or Rerun(), idempotency_key=idempotency_key)
        launched = results.get_run(session, run.id)
    dispatch.wake()
    return launched


@router.get("/attempts/{attempt_id}")
def get_attempt(caller: KeyToRead, attempt_id: UUID) -> AttemptOut:
    """The evidence: each check, everything said, and each call that the agent made."""
    with caller.session() as session:
        return results.get_attempt(session, attempt_id)
