"""Picks up whatever a crash or a lost message left waiting. Several may run at once."""

import logging
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.infra import logs
from tillproof.infra.database import tenant_of, tenant_session
from tillproof.infra.tables import among
from tillproof.runs import dispatch
from tillproof.runs.advance import advance
from tillproof.runs.models import Attempt, AttemptStatus, Run
from tillproof.sandboxes import service as sandboxes

log = logging.getLogger(__name__)


def sweep() -> None:
    for organisation_id in dispatch.organisations_to_sweep():
        with logs.contained(
            log, "Could not sweep the organisation", organisation_id=organisation_id
        ):
            _sweep(organisation_id)
    dispatch.wake()


def _sweep(organisation_id: UUID) -> None:
    with tenant_session(organisation_id) as session:
        _requeue_expired(session)
    with tenant_session(organisation_id) as session:
        run_ids = _runs_to_advance(session)
        _tidy_sandboxes(session)
    for run_id in run_ids:
        with tenant_session(organisation_id) as session:
            advance(session, run_id)


def _requeue_expired(session: Session) -> None:
    expired = select(Attempt.id).where(
        Attempt.organisation_id == tenant_of(session),
        Attempt.status == AttemptStatus.RUNNING,
        Attempt.lease_expires_at < func.now(),
    )
    unlocked = expired.with_for_update(key_share=True, skip_locked=True)
    requeue = (
        update(Attempt)
        .where(among(Attempt.id, unlocked))
        .values(status=AttemptStatus.QUEUED, lease_token=None, lease_expires_at=None)
    )
    for attempt_id, run_id in session.execute(requeue.returning(Attempt.id, Attempt.run_id)):
        with logs.about(run_id=run_id, attempt_id=attempt_id):
            log.warning("The lease on attempt %s ran out; it is back in the queue", attempt_id)


def _runs_to_advance(session: Session) -> set[UUID]:
    """The open runs, and the finished ones that have had a late write."""
    late = sandboxes.with_late_writes(session)
    found = session.execute(
        select(Attempt.sandbox_id, Attempt.run_id).where(Attempt.sandbox_id.in_(late))
    )
    run_of = {row.sandbox_id: row.run_id for row in found}
    # A straggler in an abandoned sandbox says nothing about the attempt that replaced it.
    sandboxes.settle_late_writes(session, [it for it in late if it not in run_of])
    still_open = select(Run.id).filter_by(organisation_id=tenant_of(session), finished_at=None)
    return {*run_of.values(), *session.scalars(still_open)}


def _tidy_sandboxes(session: Session) -> None:
    ungraded = session.scalars(
        select(Attempt.sandbox_id).where(
            Attempt.organisation_id == tenant_of(session),
            (Attempt.status == AttemptStatus.QUEUED) | (Attempt.status == AttemptStatus.RUNNING),
            Attempt.sandbox_id.is_not(None),
        )
    )
    sandboxes.drop_old_state(session, keep=[it for it in ungraded if it])
