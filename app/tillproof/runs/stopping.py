"""Beginning to stop a run. `advance` finishes it once its attempts have been graded."""

from datetime import UTC, datetime

from sqlalchemy import func, update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents.models import Agent
from tillproof.core.grading.result import Reason
from tillproof.core.grading.summary import summarise
from tillproof.runs import outcomes
from tillproof.runs.models import Attempt, AttemptStatus, Run


def due(run: Run) -> Reason | None:
    """Why the run must stop, though nobody has asked and it has not begun to."""
    if run.stopping or run.finished_at:
        return None
    out_of_time = run.permitted_until and run.permitted_until <= datetime.now(UTC)
    return run.stop_reason or (outcomes.PERMISSION_ENDED if out_of_time else None)


def begin(session: Session, run: Run, reason: Reason | None) -> None:
    """Hold the run's lock. The first reason stands."""
    if not run.stopping:
        run.stop_reason = run.stop_reason or reason
        name, why = session.get_one(Agent, run.agent_id).name, run.stop_reason
        audit.record(session, "run.stopped", name, run=run.id, reason=why and why.code)
    run.stopping = True
    still_open = update(Attempt).where(
        Attempt.run_id == run.id, Attempt.status != AttemptStatus.FINISHED
    )
    session.execute(still_open.values(stopping=True))
    # One that was interrupted has a sandbox, which a worker must still grade.
    never_begun = still_open.filter_by(status=AttemptStatus.QUEUED, sandbox_id=None)
    grade = outcomes.ungraded(run.stop_reason or outcomes.STOPPED)
    session.execute(
        never_begun.values(
            status=AttemptStatus.FINISHED,
            grade=grade,
            summary=summarise(grade),
            finished_at=func.clock_timestamp(),
        )
    )
