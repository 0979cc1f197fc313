"""Reading flags, and deciding on them. Nothing here writes to a run or an attempt."""

from collections import Counter
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tillproof.infra.tables import get_or_404
from tillproof.reviews.models import Decision, Examination, Flag, Judgement, JudgementStatus
from tillproof.reviews.schemas import FlagOut, ReviewStatus, RunReview
from tillproof.runs.models import Run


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
