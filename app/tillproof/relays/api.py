import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from tillproof.accounts.auth import KeyToRun
from tillproof.infra.tables import get_or_404
from tillproof.relays import service
from tillproof.relays.bells import NEW_CALL
from tillproof.relays.schemas import FromRelay, RelayAnswers, RelayedCalls, RelayPoll
from tillproof.relays.service import NotRelayed, RelayedRun
from tillproof.runs.models import Run

# Less than a web process allows its requests when it shuts down, so that none is cut off.
_POLL_SECONDS = 4

router = APIRouter(prefix="/runs/{run_id}/relay", tags=["Relay"])


def _relayed_run(caller: KeyToRun, run_id: UUID) -> RelayedRun:
    with caller.session() as session:
        run = get_or_404(session, Run, run_id)
    if not run.relayed:
        raise NotRelayed
    return RelayedRun(id=run.id, agent_id=run.agent_id, finished=run.finished_at is not None)


Relayed = Annotated[RelayedRun, Depends(_relayed_run)]


@router.post("/polls")
async def poll_for_calls(
    request: Request, caller: KeyToRun, run: Relayed, poll: RelayPoll
) -> RelayedCalls:
    """Take the calls that wait for the agent. If there are none, wait up to 4 s for one."""

    def look(step: Callable[[Session, RelayedRun, RelayPoll], RelayedCalls]) -> RelayedCalls:
        with caller.session() as session:
            return step(session, run, poll)

    loop, rung = asyncio.get_running_loop(), asyncio.Event()
    until = loop.time() + _POLL_SECONDS
    with NEW_CALL.waking(run.id, partial(loop.call_soon_threadsafe, rung.set)):
        found = await run_in_threadpool(look, service.begin_poll)
        while not (found.calls or found.finished):
            try:
                await asyncio.wait_for(rung.wait(), until - loop.time())
            except TimeoutError:
                break
            rung.clear()
            if await request.is_disconnected():
                break
            found = await run_in_threadpool(look, service.continue_poll)
    return found


@router.post("/answers", status_code=204)
def post_answers(caller: KeyToRun, run: Relayed, answers: RelayAnswers) -> None:
    """Post what the agent has answered, for any number of calls. Safe to repeat."""
    with caller.session() as session:
        service.post_answers(session, run, answers)


@router.post("/leave", status_code=204)
def leave_run(caller: KeyToRun, run: Relayed, relay: FromRelay) -> None:
    """Say that the relay is going. What is left of the run ends INCONCLUSIVE at once."""
    with caller.session() as session:
        service.leave(session, run, relay.relay_id)
