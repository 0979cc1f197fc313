"""The scheduler. It sweeps in its own process, so that busy workers cannot delay a recovery."""

import signal
import threading

from tillproof.infra.queue import Process, report_alive
from tillproof.runs.sweeper import sweep
from tillproof_workers.repeating import repeat

_SWEEP_SECONDS = 0.5


def _tick() -> None:
    sweep()
    report_alive(Process.SCHEDULER)


def run() -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    repeat(_tick, _SWEEP_SECONDS, stop)
