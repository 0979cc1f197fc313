"""The Celery worker. A message carries no work; it sends a thread to look for some."""

import logging
import sys
import threading
import warnings

from celery import signals
from celery.apps import worker as celery_worker
from celery.exceptions import SecurityWarning

from tillproof.architect.jobs import Drafter
from tillproof.infra import logs
from tillproof.infra.queue import DRAFT_TASK, WORK_TASK, Process, celery, report_alive
from tillproof.infra.settings import settings
from tillproof.runs import dispatch, halts
from tillproof.runs.execution import execute
from tillproof.runs.leases import Lease, LeaseKeeper, LeaseLost
from tillproof_workers import spares
from tillproof_workers.repeating import start_repeating

# Attempts give way whenever they wait. Each thread that is ready wakes this often to ask for its
# turn, and at the usual 5 ms that takes more time than it shares out.
_SWITCH_SECONDS = 0.025

log = logging.getLogger(__name__)
app = celery()
_leases = LeaseKeeper()
_drafter = Drafter()
_shutting_down = threading.Event()


def _carry_out(lease: Lease) -> None:
    ids = logs.about(organisation_id=lease.organisation_id, attempt_id=lease.attempt_id)
    with ids, _leases.keeping(lease):
        try:
            execute(lease)
        except LeaseLost:
            log.warning("Attempt %s has passed to another worker, or is deleted", lease.attempt_id)
        except Exception:
            # Its lease now runs out, and it is recovered like any interrupted attempt.
            log.exception("Attempt %s was interrupted", lease.attempt_id)
        else:
            log.info("Done with the attempt")


_spares = spares.Spares(_carry_out, _shutting_down)


@app.task(name=WORK_TASK)
def work() -> None:
    """Carry out attempts until none can be claimed."""
    with _spares.own_thread_busy():
        while not _shutting_down.is_set() and (lease := dispatch.claim()):
            _carry_out(lease)


@app.task(name=DRAFT_TASK)
def start_drafts() -> None:
    if not _shutting_down.is_set():
        _drafter.start_due()


def _tend_drafts() -> None:
    _drafter.renew()
    start_drafts.run()


@signals.worker_ready.connect
def _start_chores(**_: object) -> None:
    # They go on through a warm shutdown, while the last attempts finish.
    every_seconds = min(settings().lease_seconds / 4, 3)
    start_repeating(_leases.renew, every_seconds)
    # Apart from the leases, which a Redis that hangs must not let run out.
    start_repeating(lambda: report_alive(Process.WORKER), every_seconds)
    start_repeating(halts.pass_on_stops, halts.LOOK_EVERY_SECONDS)
    start_repeating(_spares.start_due, spares.LOOK_EVERY_SECONDS)
    start_repeating(_tend_drafts, every_seconds)


@signals.worker_shutdown.connect
def _wait_for_spares(**_: object) -> None:
    _spares.finish()


@signals.worker_shutting_down.connect
def _stop_claiming(**_: object) -> None:
    _shutting_down.set()


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """A receiver of this signal stops Celery from configuring logging itself."""


def run() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Celery's advice against root names an option that we lack. Its refusal to take pickled
    # messages as root is an error, and stays.
    warnings.filterwarnings("ignore", category=SecurityWarning, module="celery")
    # Celery announces its shutdown straight to the console, where only log records belong.
    celery_worker.safe_say = lambda msg, f=None: log.info(msg)  # type: ignore[attr-defined]
    # Threads, since attempts mostly wait. They ignore Celery's time limits, so ours are in code.
    celery_worker.Worker(
        app=app,
        pool_cls="threads",
        concurrency=settings().worker_threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
