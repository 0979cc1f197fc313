"""Shares a scheduler's threads among the endpoints that are owed something.

An endpoint has at most one thread, and gives it up after a short turn. Those that were slow last
time share half of the threads, so however many of them hang, the others still have the rest.
When new ones have taken that too, an organisation that holds no thread still gets one.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import func, select, text

from tillproof.infra import logs
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.settings import settings
from tillproof.infra.shares import has_room
from tillproof.webhooks import history, leases, sending
from tillproof.webhooks.models import Delivery

_TURN_SECONDS = 2
_PRUNE_EVERY_SECONDS = 3600
_DUE = text("SELECT * FROM cross_tenant.webhooks_due()")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Due:
    organisation_id: UUID
    webhook_id: UUID
    slow: bool


@dataclass(frozen=True)
class Backlog:
    """What waits for a scheduler. Retries that are not due yet wait for their receiver instead."""

    endpoints: int
    since: datetime | None
    """When the oldest event of the endpoint that is next in line fell due."""


def backlog() -> Backlog:
    if not (waiting := _waiting()):
        return Backlog(0, None)
    oldest = select(func.min(Delivery.due_at)).filter_by(webhook_id=waiting[0].webhook_id)
    with tenant_session(waiting[0].organisation_id) as session:
        return Backlog(len(waiting), session.scalar(oldest))


def choose(waiting: Iterable[Due], running: Collection[Due], *, threads: int) -> list[Due]:
    """Who gets the free threads: organisations that hold the fewest, then the longest waiting."""
    taken = {it.webhook_id for it in running}
    held = Counter(it.organisation_id for it in running)
    ranked = []
    for due in waiting:
        if due.webhook_id not in taken:
            ranked.append((held[due.organisation_id], due))
            held[due.organisation_id] += 1
    chosen: list[Due] = []
    holders, slow = {it.organisation_id for it in running}, sum(it.slow for it in running)
    for _, due in sorted(ranked, key=lambda pair: pair[0]):
        in_use, holds = len(running) + len(chosen), due.organisation_id in holders
        if has_room(held=holds, in_use=in_use, usual=threads) and not (
            due.slow and slow >= threads // 2
        ):
            chosen.append(due)
            holders.add(due.organisation_id)
            slow += due.slow
    return chosen


class Deliverer:
    """For one thread to call. Any number of them may share a database."""

    def __init__(self) -> None:
        self._turns: dict[Due, threading.Thread] = {}
        self._prune_at = time.monotonic()

    def deliver_due(self) -> None:
        """Start sending what is due, without waiting for any receiver."""
        self._turns = {due: thread for due, thread in self._turns.items() if thread.is_alive()}
        for due in choose(_waiting(), self._turns, threads=settings().webhook_threads):
            # Not an executor's thread, for which a scheduler that is told to stop would wait.
            self._turns[due] = threading.Thread(target=take_turn, args=(due,), daemon=True)
            self._turns[due].start()
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS
            history.prune()

    def turns(self) -> list[threading.Thread]:
        return list(self._turns.values())


def take_turn(due: Due) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    failed = "Could not deliver to webhook %s; it will be tried again"
    with logs.contained(log, failed, due.webhook_id, organisation_id=due.organisation_id):
        while time.monotonic() < ends:
            with tenant_session(due.organisation_id) as session:
                claimed = leases.claim(session, due.webhook_id)
            if claimed is None:
                return
            outcome = sending.send(claimed.webhook, claimed.delivery)
            with tenant_session(due.organisation_id) as session:
                leases.record(session, claimed, outcome)


def _waiting() -> list[Due]:
    """The endpoints that are owed something now and are free, the longest waiting first."""
    with shared_session() as session:
        return [Due(*row) for row in session.execute(_DUE)]
