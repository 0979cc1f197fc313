"""Deletes what is past its organisation's period. Several schedulers may do so at once.

A run goes whole, in a transaction of its own: with a part missing it would show another verdict.
"""

import logging
from collections import deque
from contextlib import suppress
from typing import Any
from uuid import UUID

from sqlalchemy import CompoundSelect, delete, select, union
from sqlalchemy.orm import Session

from tillproof.accounts.organisations import NoSuchOrganisation
from tillproof.infra import logs
from tillproof.infra.database import tenant_of, tenant_session
from tillproof.infra.tables import among
from tillproof.playground.models import Playground
from tillproof.privacy import retention
from tillproof.privacy.tenants import organisation_ids
from tillproof.runs.models import Attempt, Run, TurnRow
from tillproof.sandboxes.models import SandboxRow
from tillproof.webhooks.models import Delivery

_STEPS_A_TURN = 20
_ROWS_A_STEP = 200

log = logging.getLogger(__name__)


def prune_all() -> None:
    """Organisations take turns, so that one's backlog does not keep the others waiting."""
    waiting = deque(organisation_ids())
    while waiting:
        organisation_id = waiting.popleft()
        with (
            logs.contained(
                log, "Could not delete the organisation's old runs", organisation_id=organisation_id
            ),
            suppress(NoSuchOrganisation),
        ):
            if prune(organisation_id):
                waiting.append(organisation_id)


def prune(organisation_id: UUID) -> bool:
    """One turn. True if there may be more to delete."""
    with tenant_session(organisation_id) as session:
        retention.follow_plan(session)
    for _ in range(_STEPS_A_TURN):
        with tenant_session(organisation_id) as session:
            if not (_a_run(session) or _some_playgrounds(session) or _some_events(session)):
                return False
    return True


def _a_run(session: Session) -> bool:
    old = select(Run.id).where(retention.finished_before(session, retention.cutoff(session)))
    run_id = session.scalar(old.order_by(Run.created_at).limit(1).with_for_update(skip_locked=True))
    if run_id is None:
        return False
    # Only its turns still name a sandbox that an attempt abandoned.
    used: CompoundSelect[Any] = union(
        select(Attempt.sandbox_id).filter_by(run_id=run_id),
        select(TurnRow.sandbox_id).join(Attempt).filter_by(run_id=run_id),
    )
    session.connection().execute(delete(SandboxRow).where(among(SandboxRow.id, used)))
    session.connection().execute(delete(Run).filter_by(id=run_id))
    with logs.about(run_id=run_id):
        log.info("Deleted run %s, which was past its retention period", run_id)
    return True


def _some_playgrounds(session: Session) -> bool:
    old = select(SandboxRow.id).join(Playground)
    old = old.where(
        Playground.organisation_id == tenant_of(session),
        Playground.created_at < retention.cutoff(session),
    )
    some = old.limit(_ROWS_A_STEP).with_for_update(of=SandboxRow, skip_locked=True)
    return (
        session.connection().execute(delete(SandboxRow).where(among(SandboxRow.id, some))).rowcount
        > 0
    )


def _some_events(session: Session) -> bool:
    """A webhook's events hold results. One that is still being tried stays until that is over."""
    old = select(Delivery.id).where(
        Delivery.organisation_id == tenant_of(session),
        Delivery.created_at < retention.cutoff(session),
        Delivery.due_at.is_(None),
    )
    some = old.limit(_ROWS_A_STEP).with_for_update(skip_locked=True)
    return (
        session.connection().execute(delete(Delivery).where(among(Delivery.id, some))).rowcount > 0
    )
