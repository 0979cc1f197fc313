"""Owns the stack's child processes from start to stop."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

from tillproof.cli.local.errors import LaunchError
from tillproof.cli.local.processes import Child, as_user, claim_pid_file, signal_when_orphaned
from tillproof.cli.local.signals import on_stop_signal

_POLL_SECONDS = 0.02
_HURRIED_STOP_SECONDS = 2.0
_LOG_ROTATION_BYTES = 10_000_000


class Supervisor:
    """A context manager whose children do not outlive it.

    Leaving it stops them in reverse order of starting. A further Ctrl-C meanwhile only shortens
    the time that each is given. On Linux they also get their stop signal if this process is killed.
    """

    def __init__(self) -> None:
        self._children: list[Child] = []
        self._cleanups = ExitStack()
        self._hurried = False
        # The parent-death signal fires when the *thread* that forked ends, so one thread that
        # lives as long as we do starts every child. Ctrl-C is never raised in it either, so no
        # child can be started and then go unrecorded.
        self._starter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="supervisor")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        with on_stop_signal(self._hurry), self._cleanups:
            # A start that was interrupted may still be under way, and will add a child.
            self._starter.submit(self._stop_all).result()
            self._starter.shutdown()

    def start(
        self,
        name: str,
        argv: Sequence[str | Path],
        *,
        log: Path,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        cwd: Path | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
        stop_timeout_seconds: float = 10,
        pid_file: Path | None = None,
        pass_fds: Sequence[int] = (),
    ) -> Child:
        """Start a child in its own session, with its output appended to `log`.

        `env` is its whole environment; by default it inherits ours. With `pid_file`, a process
        that a killed launcher started under the same file is stopped first.
        """

        def spawn(inherited: Sequence[int]) -> Child:
            with _open_log(log) as output:
                log_offset = output.tell()
                process = subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=env,
                    cwd=cwd,
                    pass_fds=inherited,
                    start_new_session=True,
                    preexec_fn=signal_when_orphaned(stop_signal),
                    **as_user(user),
                )
            child = Child(
                name,
                process,
                log=log,
                log_offset=log_offset,
                stop_signal=stop_signal,
                stop_timeout_seconds=stop_timeout_seconds,
            )
            self._children.append(child)
            return child

        def spawn_alone() -> Child:
            if pid_file is None:
                return spawn(pass_fds)
            with claim_pid_file(
                pid_file, stop_signal=stop_signal, timeout_seconds=stop_timeout_seconds
            ) as lock:
                pid_file.write_text("")
                child = spawn([*pass_fds, lock])
                pid_file.write_text(f"{child.pid}\n")
                return child

        try:
            return self._starter.submit(spawn_alone).result()
        except OSError as error:
            raise LaunchError(f"Could not start {name}: {error}.") from error

    def finish(self, child: Child, *, timeout_seconds: float) -> None:
        """Wait for a child that is meant to exit, and raise `LaunchError` unless it succeeds."""
        deadline = time.monotonic() + timeout_seconds
        while child.running:
            if time.monotonic() >= deadline:
                raise _failure(f"{child.name} did not finish in {timeout_seconds:g} s.", child)
            time.sleep(_POLL_SECONDS)
        self._children.remove(child)
        if child.exit_status != 0:
            raise _exited(child)

    def on_exit(self, cleanup: Callable[[], object]) -> None:
        """Call `cleanup` once every child has stopped."""
        self._cleanups.callback(cleanup)

    def check(self) -> None:
        """Raise `LaunchError`, with the end of its log, if a child has exited."""
        for child in self._children:
            if not child.running:
                raise _exited(child)

    def wait_until(
        self, predicate: Callable[[], object], *, what: str, timeout_seconds: float
    ) -> None:
        """Poll until `predicate` is true; raise `LaunchError` if a child exits or time runs out.

        `what` completes "waiting for ...".
        """
        deadline = time.monotonic() + timeout_seconds
        while True:
            self.check()
            if predicate():
                return
            if time.monotonic() >= deadline:
                message = f"Gave up waiting for {what} after {timeout_seconds:g} s."
                raise _failure(message, self._children[-1] if self._children else None)
            time.sleep(_POLL_SECONDS)

    def _hurry(self) -> None:
        self._hurried = True

    def _stop_all(self) -> None:
        while self._children:
            child = self._children.pop()
            child.ask_to_stop()
            asked_at = time.monotonic()
            while child.running and time.monotonic() - asked_at < self._patience_seconds(child):
                time.sleep(_POLL_SECONDS)
            child.kill()

    def _patience_seconds(self, child: Child) -> float:
        if self._hurried:
            return min(child.stop_timeout_seconds, _HURRIED_STOP_SECONDS)
        return child.stop_timeout_seconds


def _open_log(path: Path) -> BinaryIO:
    if path.exists() and path.stat().st_size > _LOG_ROTATION_BYTES:
        path.replace(path.with_name(f"{path.name}.1"))
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab")


def _exited(child: Child) -> LaunchError:
    status = child.exit_status or 0
    how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    return _failure(f"{child.name} {how}.", child)


def _failure(message: str, child: Child | None) -> LaunchError:
    if child is None:
        return LaunchError(message)
    if tail := child.log_tail():
        return LaunchError(f"{message} The log of {child.name} ({child.log}) ends:\n{tail}")
    return LaunchError(f"{message} {child.name} wrote nothing to its log ({child.log}).")
