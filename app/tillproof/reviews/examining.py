"""The plain check of a finished run, a batch at a time.

A batch's flags commit with the mark of how far it has read, so a crash or a second scheduler can
neither lose a flag nor raise it twice.
"""

import logging
import time
from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import func, select, tuple_
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.core.advice.concerns import Concern
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.advice.likeness import likeness
from tillproof.core.advice.plain import check_replies
from tillproof.infra import logs
from tillproof.infra.database import tenant_of
from tillproof.reviews.exhibits import exhibits_of
from tillproof.reviews.models import Examination, Flag, JudgeConsent, Judgement, Source
from tillproof.runs.models import PROBE_POSITION, Attempt, Run

BATCH = 50
_BATCH_SECONDS = 0.5

log = logging.getLogger(__name__)


def examine_next(session: Session) -> bool:
    """Read one batch of the organisation's longest-waiting run. False if none is free."""
    owed = (
        select(Examination)
        .join(Run, Run.id == Examination.run_id)
        .where(Examination.finished_at.is_(None), Run.finished_at.is_not(None))
        .order_by(Run.finished_at)
        .with_for_update(of=Examination, skip_locked=True)
    )
    if not (examination := session.scalar(owed.limit(1))):
        return False
    place = Attempt.position, Attempt.number
    rest = select(Attempt).where(
        Attempt.run_id == examination.run_id,
        Attempt.position != PROBE_POSITION,
        tuple_(*place) > (examination.position, examination.number),
    )
    attempts = session.scalars(rest.order_by(*place).limit(BATCH)).all()
    exhibits = exhibits_of(session, attempts)
    judge = session.get(JudgeConsent, tenant_of(session), with_for_update={"read": True})
    ends = time.monotonic() + _BATCH_SECONDS
    for attempt in attempts:
        if exhibit := exhibits.get(attempt.id):
            _examine(session, examination, attempt, exhibit, for_model=judge is not None)
        examination.position, examination.number = attempt.position, attempt.number
        if time.monotonic() > ends:
            return True
    if len(attempts) < BATCH:
        examination.finished_at = func.clock_timestamp()
    return True


def raise_flags(
    session: Session, attempt: Attempt, exhibit: Exhibit, found: Iterable[Concern], source: Source
) -> None:
    rows = [
        {**_place(attempt), **dict(it), "source": source}
        | {"likeness": likeness(it, exhibit, checker=source)}
        for it in found
    ]
    if rows:
        session.execute(insert(Flag).on_conflict_do_nothing(), rows)


def _examine(
    session: Session,
    examination: Examination,
    attempt: Attempt,
    exhibit: Exhibit,
    *,
    for_model: bool,
) -> None:
    try:
        concerns = check_replies(exhibit)
    except Exception:
        # A report waits for its run's flags, so one attempt must not hold the others up for ever.
        with logs.about(run_id=attempt.run_id, attempt_id=attempt.id):
            log.exception("Could not check the attempt's replies")
        examination.unread = [*examination.unread, attempt.id]
    else:
        raise_flags(session, attempt, exhibit, concerns, Source.PLAIN)
    if for_model:
        owed = insert(Judgement).values(**_place(attempt), due_at=func.clock_timestamp())
        session.execute(owed.on_conflict_do_nothing())


def _place(attempt: Attempt) -> dict[str, UUID]:
    return {
        "organisation_id": attempt.organisation_id,
        "run_id": attempt.run_id,
        "attempt_id": attempt.id,
    }
