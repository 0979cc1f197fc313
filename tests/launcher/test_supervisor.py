import os
import signal
import sys
import threading
import time

import pytest

from tillproof.cli.local import LaunchError, Supervisor, stop_on_signals

IDLE = "echo ready; while :; do sleep 0.02; done"


@pytest.fixture
def shell(tmp_path):
    def start(supervisor, name, script, **options):
        log = tmp_path / f"{name}.log"
        child = supervisor.start(name, ["sh", "-c", script], log=log, cwd=tmp_path, **options)
        if IDLE in script:
            supervisor.wait_until(lambda: "ready" in child.log_tail(), what=name, timeout_seconds=9)
        return child

    return start


def test_children_stop_in_reverse_order_each_by_its_own_signal(shell, tmp_path):
    with Supervisor() as supervisor:
        first = shell(supervisor, "a", f"trap 'echo a >> order; exit' TERM; {IDLE}")
        script = f"trap 'echo b >> order; exit' USR1; {IDLE}"
        shell(supervisor, "b", script, stop_signal=signal.SIGUSR1)
        supervisor.on_exit(lambda: (tmp_path / "order").rename(tmp_path / "final"))
        assert os.getsid(first.pid) == first.pid
    assert (tmp_path / "final").read_text() == "b\na\n"


@pytest.mark.parametrize("trap", ["trap '' TERM", "trap exit TERM"], ids=["stubborn", "careless"])
def test_nothing_of_a_child_s_group_survives(shell, alive, eventually, trap):
    with Supervisor() as supervisor:
        child = shell(
            supervisor, "a", f"{trap}; sleep 60 & echo $!; {IDLE}", stop_timeout_seconds=0.2
        )
        grandchild = int(child.log_tail().split()[0])
    assert not child.running
    assert eventually(lambda: not alive(grandchild))


def test_second_interrupt_hurries_the_stop_but_does_not_abandon_it(shell):
    with stop_on_signals(), Supervisor() as supervisor:
        first = shell(supervisor, "a", IDLE)
        script = f"trap 'kill -INT {os.getpid()}' TERM; {IDLE}"
        second = shell(supervisor, "b", script, stop_timeout_seconds=60)
        began = time.monotonic()
    assert time.monotonic() - began < 10
    assert (first.exit_status, second.exit_status) == (-signal.SIGTERM, -signal.SIGKILL)


def test_child_outlives_the_thread_that_asked_for_it(shell):
    children = []
    with Supervisor() as supervisor:
        thread = threading.Thread(target=lambda: children.append(shell(supervisor, "a", IDLE)))
        thread.start()
        thread.join()
        shell(supervisor, "b", IDLE)
        assert children[0].running


def test_wait_fails_early_with_what_the_dead_child_logged_this_time(shell, tmp_path):
    (tmp_path / "web.log").write_text("yesterday\n")
    with Supervisor() as supervisor:
        shell(supervisor, "web", "echo no such table >&2; exit 3")
        with pytest.raises(LaunchError, match=r"web exited with status 3.*ends:\nno such table$"):
            supervisor.wait_until(lambda: False, what="the web", timeout_seconds=60)


def test_wait_names_what_never_happened():
    with Supervisor() as supervisor, pytest.raises(LaunchError, match="waiting for the web"):
        supervisor.wait_until(lambda: False, what="the web", timeout_seconds=0.03)


def test_finished_child_is_a_failure_only_if_it_failed(shell):
    with Supervisor() as supervisor:
        supervisor.finish(shell(supervisor, "good", "true"), timeout_seconds=9)
        supervisor.check()
        with pytest.raises(LaunchError, match="bad exited with status 1"):
            supervisor.finish(shell(supervisor, "bad", "false"), timeout_seconds=9)
        with pytest.raises(LaunchError, match="slow did not finish"):
            supervisor.finish(shell(supervisor, "slow", IDLE), timeout_seconds=0.03)


def test_missing_program_is_a_launch_error(tmp_path):
    with Supervisor() as supervisor, pytest.raises(LaunchError, match="Could not start web"):
        supervisor.start("web", [tmp_path / "missing"], log=tmp_path / "log")


@pytest.mark.parametrize("trap", ["trap '' TERM", ":"], ids=["stubborn", "polite"])
def test_leftover_holding_the_pid_file_is_stopped(shell, tmp_path, eventually, trap):
    options = {"pid_file": tmp_path / "pid", "stop_timeout_seconds": 0.2}
    with Supervisor() as earlier, Supervisor() as later:
        leftover = shell(earlier, "old", f"{trap}; {IDLE}", **options)
        assert shell(later, "new", IDLE, **options).running
        assert eventually(lambda: not leftover.running)


def test_process_that_reuses_a_stale_id_is_left_alone(shell, tmp_path):
    with Supervisor() as supervisor:
        bystander = shell(supervisor, "bystander", IDLE)
        (tmp_path / "pid").write_text(f"{bystander.pid}\n")
        shell(supervisor, "new", IDLE, pid_file=tmp_path / "pid")
        assert bystander.running


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_signals_interrupt_only_within_the_block(number):
    original = signal.signal(number, signal.SIG_DFL)
    try:
        with pytest.raises(KeyboardInterrupt), stop_on_signals():
            signal.raise_signal(number)
        assert signal.getsignal(number) is signal.SIG_DFL
    finally:
        signal.signal(number, original)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can hold a process to a core.")
def test_child_can_be_kept_to_one_of_our_own_cores(shell):
    ours = os.sched_getaffinity(0)
    with Supervisor() as supervisor:
        child = shell(supervisor, "idle", IDLE)
        child.keep_to_one_core()
        (core,) = os.sched_getaffinity(child.pid)
    assert core in ours == os.sched_getaffinity(0)
