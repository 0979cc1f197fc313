import threading

from tests.harness.service import eventually
from tillproof.infra.turnstile import Turnstile


def test_a_small_group_does_not_wait_for_all_of_a_large_one():
    turnstile, passed, threads = Turnstile(1), [], []

    def pass_through(name):
        turnstile.enter(name.split()[0])
        passed.append(name)
        turnstile.leave()

    turnstile.enter("large")
    for name in ("large 1", "large 2", "large 3", "small 1", "small 2"):
        threads.append(threading.Thread(target=pass_through, args=(name,), daemon=True))
        threads[-1].start()
        eventually(lambda: turnstile.waiting == len(threads))
    turnstile.leave()
    for thread in threads:
        thread.join(10)

    assert passed == ["large 1", "small 1", "large 2", "small 2", "large 3"]
