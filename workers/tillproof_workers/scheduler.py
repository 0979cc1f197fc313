"""The scheduler. It works in its own process, so that busy workers cannot delay a recovery."""

import logging
import signal
import threading
import time

from tillproof.accounts.expiry import forget_expired
from tillproof.connected import cleanup
from tillproof.infra import mail
from tillproof.infra.queue import Process, report_alive
from tillproof.playground.service import end_expired
from tillproof.privacy.pruning import prune_all
from tillproof.relays.expiry import forget_old_calls
from tillproof.reviews.background import review_due
from tillproof.runs.sweeper import sweep
from tillproof.webhooks.delivery import Deliverer
from tillproof_workers.repeating import repeat, start_repeating

_SWEEP_SECONDS = 0.5
_GRACE_SECONDS = 5
_deliverer = Deliverer()
# Each has a thread, with its pause in seconds, so that a slow mail server delays nothing else.
_CHORES = (
    (mail.deliver_due, 0.5),
    (_deliverer.deliver_due, 0.5),
    (review_due, 1),
    (end_expired, 2),
    (cleanup.sweep, 1),
    (forget_expired, 3600),
    (prune_all, 1800),
    (forget_old_calls, 60),
)

log = logging.getLogger(__name__)


def _tick() -> None:
    sweep()
    report_alive(Process.SCHEDULER)


def run() -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    chores = [start_repeating(chore, every_seconds, stop) for chore, every_seconds in _CHORES]
    repeat(_tick, _SWEEP_SECONDS, stop)
    log.info("Stopping, within %s s", _GRACE_SECONDS)
    # Mail or an event that has been sent, and not yet recorded, would be sent again.
    deadline = time.monotonic() + _GRACE_SECONDS
    _wait_for(chores, deadline)
    _wait_for(_deliverer.turns(), deadline)


def _wait_for(threads: list[threading.Thread], deadline: float) -> None:
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
