from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Header, Query

from tillproof.accounts.auth import Tenant
from tillproof.infra.database import tenant_session
from tillproof.infra.fields import Input, Label
from tillproof.infra.paging import Page, Paging
from tillproof.runs import dispatch, results, service
from tillproof.runs.schemas import AttemptOut, NewRun, RunBrief, RunOut

router = APIRouter(tags=["Runs"])


class RunQuery(Paging, Input):
    agent_id: UUID | None = None


@router.post("/runs", status_code=202)
def launch_run(
    tenant: Tenant,
    new: NewRun,
    idempotency_key: Annotated[
        Label | None,
        Header(alias="Idempotency-Key", description="Repeat a request without a second run."),
    ] = None,
) -> RunOut:
    """Launch a run, then poll it until `status` is `completed` or `stopped`. 402 past the plan."""
    with tenant_session(tenant) as session:
        run = service.launch(session, new, idempotency_key=idempotency_key)
        launched = results.get_run(session, run.id)
    dispatch.wake()
    return launched


@router.get("/runs")
def list_runs(tenant: Tenant, query: Annotated[RunQuery, Query()]) -> Page[RunBrief]:
    """The organisation's runs, newest first."""
    with tenant_session(tenant) as session:
        return results.list_runs(session, query, agent_id=query.agent_id)


@router.get("/runs/{run_id}")
def get_run(tenant: Tenant, run_id: UUID) -> RunOut:
    """A run's verdict, and that of each scenario and attempt so far."""
    with tenant_session(tenant) as session:
        return results.get_run(session, run_id)


@router.post("/runs/{run_id}/stop", status_code=202)
def stop_run(tenant: Tenant, run_id: UUID) -> RunOut:
    """Send no further turn. It is `stopped` once the turns under way end, and never passes."""
    with tenant_session(tenant) as session:
        return results.get_run(session, service.stop(session, run_id).id)


@router.get("/attempts/{attempt_id}")
def get_attempt(tenant: Tenant, attempt_id: UUID) -> AttemptOut:
    """The evidence: each check, everything said, and each call that the agent made."""
    with tenant_session(tenant) as session:
        return results.get_attempt(session, attempt_id)
