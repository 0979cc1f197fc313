"""Follows a run to its end, and never leaves one open behind it."""

import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass

from tillproof.cli.client.exits import CommandError, CutShort
from tillproof.cli.client.results import Run, Verdict
from tillproof.cli.client.server import Server
from tillproof.cli.client.text import tell
from tillproof.cli.relay import Relay, RelayError

_FIRST_POLL_SECONDS, _SLOWEST_POLL_SECONDS = 0.2, 2
_QUIET_SECONDS = 15
_HEARTBEAT_SECONDS = 60
# GitHub signals a cancelled job again after 7.5 s, and kills it after 10.
_WIND_DOWN_SECONDS = 2

OpenRelay = Callable[[Run], AbstractContextManager[Relay | None]]


@dataclass(frozen=True)
class Followed:
    run: Run
    """As it was last seen."""
    trouble: CommandError | None = None
    """Why we stopped it, if we did."""


def follow(server: Server, run: Run, open_relay: OpenRelay) -> Followed:
    progress, pause = _Progress(), _FIRST_POLL_SECONDS
    with ExitStack() as stack:
        try:
            relay = stack.enter_context(open_relay(run))
            while not run.finished:
                progress.show(run)
                server.patience.pause(pause)
                pause = min(pause * 1.15, _SLOWEST_POLL_SECONDS)
                run = server.run(run.id)
                if relay and not run.finished:
                    relay.check()
        except BaseException as error:
            progress.clear()
            run = _stop(server, run)
            if isinstance(error, RelayError):
                return Followed(run, CutShort(f"The relay gave up. {error}"))
            if isinstance(error, CommandError):
                return Followed(run, error)
            raise
    progress.clear()
    return Followed(run)


def _stop(server: Server, run: Run) -> Run:
    if not (answer := server.farewell("POST", f"/runs/{run.id}/stop")):
        tell(f"The run could not be stopped. Stop it at {run.url}")
        return run
    tell("Stopped the run.")
    deadline = time.monotonic() + _WIND_DOWN_SECONDS
    while not (run := Run.read(answer)).finished and time.monotonic() < deadline:
        time.sleep(_FIRST_POLL_SECONDS)
        answer = server.farewell("GET", f"/runs/{run.id}") or answer
    return run


class _Progress:
    """A bar on a terminal. In a log, a line now and then."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._line, self._shown_at = "", time.monotonic()

    def show(self, run: Run) -> None:
        done, total = run.attempts_finished, run.attempts_total
        failing = sum(scenario.verdict is Verdict.FAIL for scenario in run.scenarios)
        line = f"{done} of {total} attempts" + (f", {failing} failing" if failing else "")
        if not any(scenario.attempts for scenario in run.scenarios):
            line = "Queued" if run.status == "queued" else "Checking the connection"
        if self._live:
            self._draw(f"[{'#' * (24 * done // max(total, 1)):.<24}] {line}")
        elif time.monotonic() - self._shown_at > (
            _HEARTBEAT_SECONDS if line == self._line else _QUIET_SECONDS
        ):
            tell(line)
            self._line, self._shown_at = line, time.monotonic()

    def clear(self) -> None:
        if self._live and sys.stderr.isatty():
            self._draw("")

    def _draw(self, line: str) -> None:
        sys.stderr.write(f"\r{line}\x1b[K")
        sys.stderr.flush()
