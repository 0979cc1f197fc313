"""Shares a scheduler among the organisations whose replies are waiting to be checked.

The plain check takes one batch from each in turn. Models are waited for on other threads, a few for
each organisation, so a slow one holds up only its own organisation's judge.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection, Sequence
from uuid import UUID

from sqlalchemy import text

from tillproof.infra import logs
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.shares import has_room
from tillproof.reviews.examining import examine_next
from tillproof.reviews.judge import judge_next

THREADS, THREADS_EACH = 32, 4
_ROUND_SECONDS = 2
_TURN_SECONDS = 10
_DUE = text("SELECT * FROM cross_tenant.reviews_due()")

log = logging.getLogger(__name__)


def choose(waiting: Sequence[UUID], running: Collection[UUID]) -> list[UUID]:
    """Who gets one more thread: those that hold the fewest, then in the order given."""
    held = Counter(running)
    wanting = sorted((it for it in waiting if held[it] < THREADS_EACH), key=lambda it: held[it])
    return [
        it
        for in_use, it in enumerate(wanting, len(running))
        if has_room(held=held[it], in_use=in_use, usual=THREADS)
    ]


class Reviewer:
    """For one thread to call. Any number of them may share a database."""

    def __init__(self) -> None:
        self._turns: dict[threading.Thread, UUID] = {}
        self._served_at: dict[UUID, float] = {}

    def review_due(self) -> None:
        with shared_session() as session:
            due = session.execute(_DUE).all()
        self._start_judges([it.organisation_id for it in due if it.for_model])
        waiting = [it.organisation_id for it in due if not it.for_model]
        ends = time.monotonic() + _ROUND_SECONDS
        while waiting and time.monotonic() < ends:
            waiting = [it for it in waiting if _examine_a_batch(it)]

    def _start_judges(self, waiting: list[UUID]) -> None:
        self._turns = {thread: it for thread, it in self._turns.items() if thread.is_alive()}
        self._served_at = {it: self._served_at.get(it, 0) for it in waiting}
        waiting.sort(key=lambda it: self._served_at[it])
        for organisation_id in choose(waiting, self._turns.values()):
            thread = threading.Thread(target=_judge_a_while, args=(organisation_id,), daemon=True)
            self._turns[thread] = organisation_id
            self._served_at[organisation_id] = time.monotonic()
            thread.start()


def _examine_a_batch(organisation_id: UUID) -> bool:
    with logs.about(organisation_id=organisation_id):
        try:
            with tenant_session(organisation_id) as session:
                return examine_next(session)
        except Exception:
            log.exception("Could not check the organisation's replies")
            return False


def _judge_a_while(organisation_id: UUID) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    failed = "The organisation's judge failed; it will go on later"
    with logs.contained(log, failed, organisation_id=organisation_id):
        while time.monotonic() < ends and judge_next(organisation_id):
            pass


review_due = Reviewer().review_due
