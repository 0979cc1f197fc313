from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query

from tillproof.accounts.auth import KeyToConfigure, KeyToRead, KeyToRun
from tillproof.agents import service as agents
from tillproof.infra.paging import Page, Paging
from tillproof.runs import dispatch, results, retests, revocation
from tillproof.runs.api import IdempotencyKey
from tillproof.runs.schemas import Retest, RunOut
from tillproof.stress import permissions
from tillproof.stress.schemas import NewPermission, PermissionOut

router = APIRouter(tags=["Stress tests"])


def _agent_is_here(caller: KeyToConfigure, agent_id: UUID) -> None:
    """Before the body is looked at, so that an unknown agent is a 404 whatever was sent."""
    with caller.session() as session:
        agents.get_agent(session, agent_id)


@router.post(
    "/agents/{agent_id}/permissions", status_code=201, dependencies=[Depends(_agent_is_here)]
)
def give_permission(caller: KeyToConfigure, agent_id: UUID, new: NewPermission) -> PermissionOut:
    """Allow stress tests and the red team, and sign off the current rulebook's answer keys."""
    with caller.session() as session:
        return permissions.record(session, agent_id, new)


@router.get("/agents/{agent_id}/permissions")
def list_permissions(
    caller: KeyToRead, agent_id: UUID, paging: Annotated[Paging, Query()]
) -> Page[PermissionOut]:
    """Newest first, with those that have ended or been withdrawn."""
    with caller.session() as session:
        return permissions.list_for(session, agent_id, paging)


@router.delete("/agents/{agent_id}/permissions/{permission_id}", status_code=204)
def withdraw_permission(caller: KeyToConfigure, agent_id: UUID, permission_id: UUID) -> None:
    """Withdraw it, and stop the runs under it. It stays on record."""
    with caller.session() as session:
        revocation.withdraw_permission(session, agent_id, permission_id)


@router.post("/runs/{run_id}/retest", status_code=202)
def retest(
    caller: KeyToRun,
    run_id: UUID,
    wanted: Retest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> RunOut:
    """Run a finished stress test's cases once more, with your scenarios from incidents."""
    with caller.session() as session:
        run = retests.launch(session, run_id, wanted or Retest(), idempotency_key=idempotency_key)
        launched = results.get_run(session, run.id)
    dispatch.wake()
    return launched
