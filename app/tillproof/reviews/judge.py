"""The model that reads replies, for an organisation that has chosen one.

A judgement is claimed in one transaction and stored in another, with none open while the model
thinks. A scheduler that dies between them leaves it to fall due again.
"""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.core.advice import judging
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.advice.judging import Answers, Opinion
from tillproof.inference import service as inference
from tillproof.inference.asking import ask_for
from tillproof.inference.errors import Cause, NoAnswer, not_set_up
from tillproof.inference.schemas import ModelOut
from tillproof.infra.database import actor_of, tenant_of, tenant_session
from tillproof.reviews.examining import raise_flags
from tillproof.reviews.exhibits import exhibits_of
from tillproof.reviews.models import JudgeConsent, Judgement, JudgementStatus, Source
from tillproof.runs.models import Attempt

MAX_CLAIMS = 3
MAX_OUTPUT_TOKENS = 4000
_DEADLINE_SECONDS = 90
_LEASE = timedelta(seconds=_DEADLINE_SECONDS + 30)
_INTERRUPTED = "Tillproof was interrupted each time that it asked the model."
_TOO_LONG = (
    f"The conversation is longer than the {judging.MAX_CHARACTERS:,} characters that are sent."
)


@dataclass(frozen=True)
class Setting:
    model: ModelOut
    consent: JudgeConsent | None


@dataclass(frozen=True)
class _Claim:
    attempt: Attempt
    number: int


def setting(session: Session) -> Setting:
    return Setting(inference.describe(session), session.get(JudgeConsent, tenant_of(session)))


def switch_on(session: Session) -> None:
    """For runs that finish from now on. Raises NoAnswer if there is no model."""
    if not inference.is_set_up(session):
        raise not_set_up()
    given = insert(JudgeConsent).values(
        organisation_id=tenant_of(session), given_by=actor_of(session)
    )
    if session.scalar(given.on_conflict_do_nothing().returning(JudgeConsent.given_by)):
        audit.record(session, "model_judge.enabled", "")


def switch_off(session: Session) -> None:
    """What is still waiting is never sent."""
    # This waits for any batch that is adding judgements, so that the next statement sees them.
    if session.scalar(delete(JudgeConsent).returning(JudgeConsent.given_by)):
        session.execute(delete(Judgement).filter_by(status=JudgementStatus.PENDING))
        audit.record(session, "model_judge.disabled", "")


def judge_next(organisation_id: UUID) -> bool:
    """Have the model read one attempt. False if none is due."""
    with tenant_session(organisation_id) as session:
        if not (claim := _claim(session)):
            return False
    if claim.number > MAX_CLAIMS:
        with tenant_session(organisation_id) as session:
            _close(session, claim, _INTERRUPTED)
        return True
    with tenant_session(organisation_id) as session:
        exhibit = exhibits_of(session, [claim.attempt])[claim.attempt.id]
    try:
        opinion = _opinion(organisation_id, exhibit)
    except NoAnswer as error:
        if error.cause is Cause.RATE_LIMITED and claim.number < MAX_CLAIMS:
            # It falls due again when its lease ends.
            return False
        opinion = Opinion([], str(error))
    with tenant_session(organisation_id) as session:
        if _close(session, claim, opinion.doubt):
            raise_flags(session, claim.attempt, exhibit, opinion.concerns, Source.MODEL)
    return True


def _claim(session: Session) -> _Claim | None:
    due = select(Judgement).where(Judgement.due_at <= func.now()).order_by(Judgement.due_at)
    if not (judgement := session.scalar(due.limit(1).with_for_update(skip_locked=True))):
        return None
    judgement.claims += 1
    judgement.due_at = func.clock_timestamp() + _LEASE
    return _Claim(session.get_one(Attempt, judgement.attempt_id), judgement.claims)


def _opinion(organisation_id: UUID, exhibit: Exhibit) -> Opinion:
    if len(evidence := judging.evidence(exhibit)) > judging.MAX_CHARACTERS:
        return Opinion([], _TOO_LONG)
    answers = ask_for(
        organisation_id,
        Answers,
        purpose="judge",
        system=judging.INSTRUCTIONS,
        prompt=evidence,
        max_output_tokens=MAX_OUTPUT_TOKENS,
        deadline_seconds=_DEADLINE_SECONDS,
    )
    return judging.opinion_from(answers, exhibit)


def _close(session: Session, claim: _Claim, doubt: str | None) -> bool:
    """False if the claim has passed to another, or the judge has been switched off."""
    judgement = session.get(Judgement, claim.attempt.id, with_for_update=True)
    if not judgement or judgement.claims != claim.number:
        return False
    judgement.status = JudgementStatus.NOT_EVALUATED if doubt else JudgementStatus.EVALUATED
    judgement.due_at, judgement.reason = None, doubt
    return True
