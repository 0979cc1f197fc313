"""One child process, and the means of ending it even when the launcher is gone."""

import ctypes
import os
import pwd
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tillproof.cli.local.errors import LaunchError
from tillproof.cli.local.files import try_lock

_PR_SET_PDEATHSIG = 1
_TAIL_LINES = 20
_TAIL_BYTES = 8192
_KILL_WAIT_SECONDS = 5


class Child:
    """A process that leads its own session and writes its output to `log`."""

    def __init__(
        self,
        name: str,
        process: subprocess.Popen[bytes],
        *,
        log: Path,
        log_offset: int,
        stop_signal: signal.Signals,
        stop_timeout_seconds: float,
    ) -> None:
        self.name = name
        self.pid = process.pid
        self.log = log
        self.stop_signal = stop_signal
        self.stop_timeout_seconds = stop_timeout_seconds
        self._process = process
        self._log_offset = log_offset

    @property
    def exit_status(self) -> int | None:
        """None while it runs, and negative if a signal ended it."""
        if self._process.returncode is None and self._process.poll() is not None:
            # Its id may soon be reused, so this is the last safe moment to end its stragglers.
            _kill_group(self.pid)
        return self._process.returncode

    @property
    def running(self) -> bool:
        return self.exit_status is None

    def log_tail(self) -> str:
        """Return the last lines that were logged since this child started."""
        try:
            with self.log.open("rb") as log:
                log.seek(max(self._log_offset, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
                return "\n".join(log.read().decode(errors="replace").splitlines()[-_TAIL_LINES:])
        except OSError:
            return ""

    def keep_to_one_core(self) -> None:
        """Where the system allows it. Threads that the child has already started stay free."""
        if sys.platform == "linux":
            with suppress(OSError):
                cores = sorted(os.sched_getaffinity(0))
                os.sched_setaffinity(self.pid, {cores[self.pid % len(cores)]})

    def ask_to_stop(self) -> None:
        """Send the stop signal to the leader alone, which knows how to wind down the rest."""
        if self.running:
            self._process.send_signal(self.stop_signal)

    def kill(self) -> None:
        """End the child and its process group at once."""
        if self.running:
            _kill_group(self.pid)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_KILL_WAIT_SECONDS)


def as_user(user: str | None) -> dict[str, Any]:
    """Return the `subprocess` arguments that run a program as `user`, with none of our groups."""
    if user is None:
        return {}
    account = pwd.getpwnam(user)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def signal_when_orphaned(number: signal.Signals) -> Callable[[], None] | None:
    """Return a `preexec_fn` that has Linux signal the child when the thread that started it ends.

    `subprocess` calls it after changing user, which would otherwise clear the request. It runs
    between fork and exec, so it must not import anything or take a lock.
    """
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    argument = ctypes.c_ulong(number)
    parent = os.getpid()

    def request() -> None:
        prctl(_PR_SET_PDEATHSIG, argument)
        if os.getppid() != parent:
            os._exit(1)

    return request


@contextmanager
def claim_pid_file(
    path: Path, *, stop_signal: signal.Signals, timeout_seconds: float
) -> Iterator[int]:
    """Stop whatever an earlier launcher left holding `path`, and yield a locked descriptor of it.

    A child that inherits the descriptor holds the lock for as long as it or its forks live. So a
    held lock proves that there is a leftover, and a stale id in the file is never signalled.
    """
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        if not try_lock(descriptor):
            pid = read_pid(path)
            if pid is not None:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, stop_signal)
                if not try_lock(descriptor, wait_seconds=timeout_seconds):
                    _kill_group(pid)
            if not try_lock(descriptor, wait_seconds=_KILL_WAIT_SECONDS):
                raise LaunchError(
                    f"A process from an earlier start still holds {path} and will not stop. "
                    "Find it with lsof, end it, and try again."
                )
        yield descriptor
    finally:
        os.close(descriptor)


def read_pid(path: Path) -> int | None:
    """Return the process id on the first line of a file, if there is one."""
    try:
        pid = int(path.read_bytes().partition(b"\n")[0])
    except (OSError, ValueError):
        return None
    return pid if pid > 1 else None


def _kill_group(leader: int) -> None:
    # macOS answers EPERM for a group that has only zombies left.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
