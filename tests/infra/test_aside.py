import threading
import weakref
from queue import SimpleQueue

from tests.harness.service import eventually
from tillproof.infra import aside


def thread_that_works():
    found = SimpleQueue()
    aside.start(lambda: found.put(threading.current_thread()))
    return found.get(timeout=10)


def test_work_that_hangs_delays_no_other():
    release = threading.Event()
    for _ in range(20):
        aside.start(release.wait)
    assert thread_that_works().daemon
    release.set()


def test_a_thread_is_used_again():
    assert len({thread_that_works() for _ in range(200)}) < 50


def test_an_idle_thread_keeps_nothing_and_ends(monkeypatch):
    monkeypatch.setattr(aside, "_IDLE_SECONDS", 0.2)
    done = threading.Event()
    aside.start(done.set)
    gone = weakref.ref(done)
    del done
    assert eventually(lambda: gone() is None, seconds=5, first_pause_seconds=0.005)
    thread = thread_that_works()
    thread.join(10)
    assert not thread.is_alive()
