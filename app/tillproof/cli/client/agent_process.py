"""The agent under test, on this machine: starting it, waiting for it, and stopping it."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO
from urllib.parse import urlsplit

from tillproof.cli.client.exits import CutShort, UsageError
from tillproof.cli.client.patience import Patience
from tillproof.cli.client.text import shortened, tell

_GRACE_SECONDS = 2
_TAIL_BYTES, _TAIL_LINES = 16_000, 40


class AgentProcess:
    def __init__(self, process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        self._process, self._log = process, log

    def check(self) -> None:
        """Exiting with 0 is fine: `docker compose up -d` does."""
        if status := self._process.poll():
            raise CutShort(f"The --start command exited with status {status}.")

    def show_output(self, *, hiding: str | None) -> None:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _TAIL_BYTES))
        text = self._log.read().decode(errors="replace")
        if lines := (text.replace(hiding, "***") if hiding else text).splitlines():
            tell("The agent's last output:")
            for line in lines[-_TAIL_LINES:]:
                tell(f"  | {shortened(line)}")

    def stop(self) -> None:
        """Its whole process group, since `npm start` leaves the server to a grandchild."""
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            self._signal(signal.SIGTERM)
            while time.monotonic() < deadline and self._signal(0):
                time.sleep(0.02)
        finally:
            self._signal(signal.SIGKILL)
            self._process.wait()

    def _signal(self, number: int) -> bool:
        self._process.poll()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
            return True
        return False


@contextmanager
def started(command: str, *, url: str, variables: Mapping[str, str]) -> Iterator[AgentProcess]:
    if os.name != "posix":
        raise UsageError("--start needs Linux or macOS. Start the agent in a step of its own.")
    if is_listening(url):
        raise UsageError(
            f"Something is already listening at {_host(url)}, and would be tested in place of what "
            "--start starts. Stop it, or leave --start out."
        )
    # With our key, the agent could read the answers.
    environment = {name: it for name, it in os.environ.items() if name != "TILLPROOF_API_KEY"}
    with tempfile.TemporaryFile("a+b") as log:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            env={**environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        agent = AgentProcess(process, log)
        try:
            yield agent
        finally:
            agent.stop()


def wait_for_port(
    url: str, *, seconds: int, patience: Patience, process: AgentProcess | None
) -> None:
    deadline = time.monotonic() + seconds
    if not is_listening(url):
        tell(f"Waiting up to {seconds} s for the agent at {_host(url)}")
    while not is_listening(url):
        if process:
            process.check()
        if time.monotonic() > deadline:
            raise CutShort(
                f"Nothing was listening at {_host(url)} after {seconds} s, so no run was launched. "
                "Start the agent first, check its port, or allow more time with --wait."
            )
        patience.pause(0.1)


def _host(url: str) -> str:
    """The rest of a URL may hold a token."""
    return urlsplit(url).netloc


def is_listening(url: str) -> bool:
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    with suppress(OSError, UnicodeError), socket.create_connection((parts.hostname, port), 2):
        return True
    return False
