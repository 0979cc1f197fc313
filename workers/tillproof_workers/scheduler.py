"""The scheduler. It works in its own process, so that busy workers cannot delay a recovery."""

import signal
import threading

from tillproof.accounts.expiry import forget_expired
from tillproof.connected import cleanup
from tillproof.infra import mail
from tillproof.infra.queue import Process, report_alive
from tillproof.playground.service import end_expired
from tillproof.privacy.pruning import prune_all
from tillproof.relays.expiry import forget_old_calls
from tillproof.reviews.background import review_due
from tillproof.runs.sweeper import sweep
from tillproof.webhooks import delivery
from tillproof_workers.repeating import repeat

_SWEEP_SECONDS = 0.5
# Each has a thread, with its pause in seconds, so that a slow mail server delays nothing else.
_CHORES = (
    (mail.deliver_due, 0.5),
    (delivery.deliver_due, 0.5),
    (review_due, 1),
    (end_expired, 2),
    (cleanup.sweep, 1),
    (forget_expired, 3600),
    (prune_all, 1800),
    (forget_old_calls, 60),
)


def _tick() -> None:
    sweep()
    report_alive(Process.SCHEDULER)


def run() -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    for chore, every_seconds in _CHORES:
        threading.Thread(target=repeat, args=(chore, every_seconds, stop), daemon=True).start()
    repeat(_tick, _SWEEP_SECONDS, stop)
