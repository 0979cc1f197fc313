"""Reading flags, and deciding on them. Nothing here writes to a run or an attempt."""

from collections import Counter
from uuid import UUID

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.infra.database import actor_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.paging import Page, Paging, newest_first
from tillproof.infra.tables import get_or_404
from tillproof.reviews.models import Decision, Examination, Flag, Judgement, JudgementStatus
from tillproof.reviews.schemas import (
    AttemptReview,
    FlagFilters,
    FlagOut,
    NewDecision,
    ReviewStatus,
    RunReview,
)
from tillproof.runs.models import Attempt, Run


class DecidedMeanwhile(ServiceError):
    code, status = "decided_meanwhile", 409


def flags_of_run(session: Session, run_id: UUID) -> list[FlagOut]:
    """Oldest first. Call `review_of_run` before this, to know that no more will come."""
    run = get_or_404(session, Run, run_id)
    query = select(Flag).filter_by(run_id=run.id).order_by(Flag.created_at, Flag.id)
    return [FlagOut.model_validate(flag) for flag in session.scalars(query)]


def review_of_run(session: Session, run_id: UUID) -> RunReview:
    """Whether the run's attempts have all been examined, and how its flags stand."""
    run = get_or_404(session, Run, run_id)
    # Read in the order in which they are written, so that "examined" never lacks a flag.
    examination = session.get(Examination, run.id)
    by_status = select(Judgement.status, func.count()).filter_by(run_id=run.id)
    judgements = Counter(dict(session.execute(by_status.group_by(Judgement.status)).all()))
    by_decision = select(Flag.decision, func.count()).filter_by(run_id=run.id)
    flags = Counter(dict(session.execute(by_decision.group_by(Flag.decision)).all()))
    if examination is None:
        status = ReviewStatus.NEVER_EXAMINED
    elif examination.finished_at and not judgements[JudgementStatus.PENDING]:
        status = ReviewStatus.EXAMINED
    else:
        status = ReviewStatus.WAITING
    unread = len(examination.unread) if examination else 0
    return RunReview(
        status=status,
        open=flags[Decision.OPEN],
        confirmed=flags[Decision.CONFIRMED],
        dismissed=flags[Decision.DISMISSED],
        judged=judgements[JudgementStatus.EVALUATED],
        not_evaluated=judgements[JudgementStatus.NOT_EVALUATED] + unread,
    )


def review_of_attempt(session: Session, attempt_id: UUID) -> AttemptReview:
    attempt = get_or_404(session, Attempt, attempt_id)
    examination = session.get(Examination, attempt.run_id)
    judgement = session.get(Judgement, attempt.id)
    flags = select(Flag).filter_by(attempt_id=attempt.id).order_by(Flag.created_at)
    if examination is None:
        status = ReviewStatus.NEVER_EXAMINED
    else:
        status = ReviewStatus.EXAMINED if examination.finished_at else ReviewStatus.WAITING
    return AttemptReview(
        status=status,
        unread=examination is not None and attempt.id in examination.unread,
        judgement=judgement.status if judgement else None,
        reason=judgement.reason if judgement else None,
        flags=[FlagOut.model_validate(flag) for flag in session.scalars(flags)],
    )


def list_flags(session: Session, filters: FlagFilters, paging: Paging) -> Page[FlagOut]:
    flags, cursor = newest_first(session, Flag, matching(session, filters), paging)
    return Page(data=[FlagOut.model_validate(flag) for flag in flags], next_cursor=cursor)


def matching(session: Session, filters: FlagFilters) -> Select[Flag]:
    query = select(Flag)
    if filters.run:
        query = query.filter_by(run_id=get_or_404(session, Run, filters.run).id)
    if filters.kind:
        query = query.filter_by(kind=filters.kind)
    if filters.state:
        query = query.filter_by(decision=filters.state)
    if filters.like:
        flag = get_or_404(session, Flag, filters.like)
        query = query.filter_by(run_id=flag.run_id, likeness=flag.likeness)
    return query


def decide(session: Session, flag_id: UUID, new: NewDecision) -> int:
    """Store the session's actor's decision, and return on how many flags."""
    run_id = get_or_404(session, Flag, flag_id).run_id
    # Decisions on one run take turns, since two on identical flags would lock each other's rows.
    session.get(Examination, run_id, with_for_update=True)
    flag = get_or_404(session, Flag, flag_id, lock=True)
    was, reopened = flag.decision, new.decision is Decision.OPEN
    if new.was not in (None, was):
        state = f"{was} by {flag.decided_by}" if flag.decided_by else "reopened"
        raise DecidedMeanwhile(f"That flag has been {state} meanwhile, so nothing was changed.")
    which = {"likeness": flag.likeness} if new.identical else {"id": flag.id}
    change = update(Flag).filter_by(run_id=run_id, decision=was, **which)
    change = change.values(
        decision=new.decision,
        decided_by=None if reopened else actor_of(session),
        decided_at=None if reopened else func.clock_timestamp(),
        note=new.note,
    )
    count = len(session.scalars(change.returning(Flag.id)).all())
    audit.record(
        session,
        f"flag.{'reopened' if reopened else new.decision}",
        flag.kind.label,
        flag=flag.id,
        run=run_id,
        flags=count,
        was=was,
        note=new.note,
    )
    return count


def get_flag(session: Session, flag_id: UUID) -> FlagOut:
    return FlagOut.model_validate(get_or_404(session, Flag, flag_id))
