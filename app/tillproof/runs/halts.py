"""Passing a stop on to the attempts that this process is carrying out."""

import threading
from uuid import UUID
from weakref import WeakValueDictionary

from tillproof.connectors.halting import Halt
from tillproof.runs import dispatch, outcomes

LOOK_EVERY_SECONDS = 0.2

_in_use: WeakValueDictionary[UUID, Halt] = WeakValueDictionary()
_lock = threading.Lock()


def halt_of(run_id: UUID) -> Halt:
    """One for all of the run's attempts here, for as long as any of them holds on to it."""
    with _lock:
        return _in_use.setdefault(run_id, Halt())


def pass_on_stops() -> None:
    """One query, however many attempts are under way, and none while there are none."""
    with _lock:
        watched = {run_id: halt for run_id, halt in _in_use.items() if not halt.reason}
    for run_id in dispatch.stopping_runs() & watched.keys() if watched else ():
        watched[run_id].call(outcomes.STOPPED)
