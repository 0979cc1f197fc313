"""Carrying out drafts in the worker, under a lease that every write checks."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from sqlalchemy import func, select, text, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tillproof.architect.models import Draft, DraftStatus
from tillproof.architect.planning import plan
from tillproof.architect.reading import read_policy
from tillproof.architect.results import Dropped, Reading, Writing
from tillproof.architect.writing import subjects_of, write_cases
from tillproof.billing import model_meter
from tillproof.inference.errors import Cause, NoAnswer
from tillproof.infra import logs
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings
from tillproof.infra.shares import has_room
from tillproof.scenarios.service import rulebook_for

MAX_CLAIMS = 3
_THREADS = 8
_DUE = text("SELECT organisation_id, id FROM cross_tenant.drafts_due()")
_OUR_FAULT = "A fault of ours stopped this draft. Try again."
_SHORTEN = " Give only the parts of the policy that are about money, or choose another model."

log = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The draft has passed to another worker, or is deleted."""


class NothingFound(ServiceError):
    code, status = "no_rules_found", 422


@dataclass(frozen=True)
class Lease:
    organisation_id: UUID
    draft_id: UUID
    token: UUID


class Drafter:
    """A draft may take minutes, so it gets a thread of its own and none of those for attempts."""

    def __init__(self) -> None:
        self._held: set[Lease] = set()
        self._lock = threading.Lock()

    def start_due(self) -> None:
        """Start what is queued, or was left by a worker that died."""
        with self._lock:
            with shared_session() as session:
                due = session.execute(_DUE).all()
            for organisation_id, draft_id in due:
                held = sum(it.organisation_id == organisation_id for it in self._held)
                if has_room(held=held, in_use=len(self._held), usual=_THREADS) and (
                    lease := claim(organisation_id, draft_id)
                ):
                    self._held.add(lease)
                    threading.Thread(target=self._work, args=(lease,), daemon=True).start()

    def renew(self) -> None:
        with self._lock:
            held = list(self._held)
        for lease in held:
            ours = update(Draft).filter_by(id=lease.draft_id, lease_token=lease.token)
            with tenant_session(lease.organisation_id) as session:
                session.execute(ours.values(lease_expires_at=func.now() + _lease_time()))

    def _work(self, lease: Lease) -> None:
        with logs.about(organisation_id=lease.organisation_id):
            try:
                carry_out(lease)
            except (LeaseLost, OperationalError):
                log.warning(
                    "Draft %s was interrupted, and is left to its next claim", lease.draft_id
                )
            finally:
                with self._lock:
                    self._held.discard(lease)


def claim(organisation_id: UUID, draft_id: UUID) -> Lease | None:
    lease = Lease(organisation_id, draft_id, uuid4())
    free = (Draft.lease_expires_at > func.now()).is_not(True)
    taking = update(Draft).where(Draft.id == draft_id, Draft.finished_at.is_(None), free)
    taken = taking.values(
        status=DraftStatus.RUNNING,
        claims=Draft.claims + 1,
        lease_token=lease.token,
        lease_expires_at=func.now() + _lease_time(),
    )
    with tenant_session(organisation_id) as session:
        return lease if session.scalar(taken.returning(Draft.id)) else None


def carry_out(lease: Lease) -> None:
    """Take the draft from its last stored step to its end. Raises LeaseLost."""
    try:
        _draft(lease)
    except (LeaseLost, OperationalError):
        raise
    except ServiceError as error:
        too_long = isinstance(error, NoAnswer) and error.cause is Cause.TRUNCATED
        _fail(lease, f"{error}{_SHORTEN * too_long}")
    except Exception:
        log.exception("Draft %s failed", lease.draft_id)
        _fail(lease, _OUR_FAULT)


def _draft(lease: Lease) -> None:
    with _holding(lease) as (session, draft):
        base = rulebook_for(session, draft.agent_id)
    if draft.claims > MAX_CLAIMS:
        return _fail(lease, _OUR_FAULT)
    reading, writing = draft.reading, draft.writing
    if reading is None:
        reading = _with_rules(read_policy(lease.organisation_id, draft.policy, base))
        with _holding(lease) as (_, draft):
            draft.reading = reading
    for subject in subjects_of(reading.rulebook)[writing.subjects_done :]:
        writing = _written(lease.organisation_id, reading, writing, subject)
        with _holding(lease) as (_, draft):
            draft.writing = writing
    planned = plan(writing.cases, reading.rulebook, now=datetime.now(UTC))
    with _holding(lease) as (session, draft):
        draft.plan = planned
        _finish(draft, DraftStatus.READY)
        if not any(it.by_model for it in planned.scenarios):
            model_meter.give_back_draft(session, draft.id)
    return None


def _with_rules(reading: Reading) -> Reading:
    if reading.citations:
        return reading
    why = [f"“{it.what}” was dropped. {it.reason}" for it in reading.dropped[:2]]
    asked = [f"It asks: {it.question}" for it in reading.questions[:3]]
    advice = "Say what the agent may refund, credit or cancel, and up to what amount."
    raise NothingFound(" ".join(["The model found no rule in this text.", *why, *asked, advice]))


def _written(organisation_id: UUID, reading: Reading, so_far: Writing, subject: str) -> Writing:
    """One subject that fails does not lose the rulebook, nor the other subjects."""
    cases, dropped = so_far.cases, so_far.dropped
    try:
        cases += tuple(write_cases(organisation_id, reading, subject))
    except NoAnswer as error:
        dropped += (Dropped(what=f"The model's scenarios for {subject}", reason=str(error)),)
    return Writing(subjects_done=so_far.subjects_done + 1, cases=cases, dropped=dropped)


def _fail(lease: Lease, why: str) -> None:
    with _holding(lease) as (session, draft):
        draft.failure = why
        _finish(draft, DraftStatus.FAILED)
        model_meter.give_back_draft(session, draft.id)


def _finish(draft: Draft, status: DraftStatus) -> None:
    draft.status, draft.finished_at = status, datetime.now(UTC)
    draft.lease_token = draft.lease_expires_at = None


@contextmanager
def _holding(lease: Lease) -> Iterator[tuple[Session, Draft]]:
    ours = select(Draft).filter_by(id=lease.draft_id, lease_token=lease.token)
    with tenant_session(lease.organisation_id) as session:
        if (draft := session.scalar(ours.with_for_update(key_share=True))) is None:
            raise LeaseLost
        yield session, draft


def _lease_time() -> timedelta:
    return timedelta(seconds=settings().lease_seconds)
