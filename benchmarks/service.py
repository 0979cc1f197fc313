"""A fresh service, started as `tillproof up` starts it, with the scripted agent beside it."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import psycopg

from tillproof.cli.local import Child, DataDir, LaunchError, free_port
from tillproof.cli.stack import Stack, empty_stack, local_stack, serving
from tillproof.infra.settings import PREFIX

ROOT = Path(__file__).parent.parent
_SAMPLE_SECONDS = 0.05


@dataclass
class Peak:
    megabytes: float = 0


@dataclass(frozen=True)
class Service:
    stack: Stack
    agent_port: int

    def agent_url(self, *, turn_seconds: float) -> str:
        return f"http://127.0.0.1:{self.agent_port}/{turn_seconds}"

    def command(self, *arguments: str) -> str:
        """What a `tillproof` command prints."""
        return subprocess.check_output(
            [sys.executable, "-m", "tillproof", *arguments],
            env={**os.environ, **self.stack.environment},
            text=True,
        )

    @contextmanager
    def another(self) -> Iterator["Service"]:
        """A fresh service with servers of its own, and the same agent."""
        with (
            TemporaryDirectory(prefix="tillproof-bench-") as folder,
            local_stack(DataDir(Path(folder)), port=free_port()) as stack,
        ):
            stack.start_service()
            stack.wait_until_healthy()
            yield Service(stack, self.agent_port)

    @contextmanager
    def another_web(self, name: str) -> Iterator[str]:
        """The URL of a web process that has served nothing yet."""
        port = free_port()
        web = self.stack.start(name, "web", "--port", str(port))
        self.stack.wait_for(f"http://127.0.0.1:{port}/healthz", what="another web process")
        yield f"http://127.0.0.1:{port}"
        self.stop(web)

    def stop(self, child: Child) -> None:
        child.ask_to_stop()
        with suppress(LaunchError):
            # Raises for the signal that ended it.
            self.stack.supervisor.finish(child, timeout_seconds=30)

    def start(self, module: str, port: int) -> Child:
        """One of the benchmarks' own servers."""
        return self.stack.supervisor.start(
            module,
            [sys.executable, "-m", f"benchmarks.{module}", str(port)],
            env={**os.environ, **self.stack.environment},
            cwd=ROOT,
            log=self.stack.data_dir.logs / f"{module}.log",
            pid_file=self.stack.data_dir.run / f"{module}.pid",
        )

    @contextmanager
    def as_owner(self) -> Iterator[psycopg.Connection[Any]]:
        """Sees every organisation's rows, and commits each statement."""
        url = self.stack.environment[f"{PREFIX}MIGRATION_DATABASE_URL"]
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("SET tillproof.cross_tenant = 'on'")
            yield connection

    def postgres_version(self) -> int:
        with self.as_owner() as connection:
            return connection.info.server_version // 10_000

    @contextmanager
    def counting_processor_time(self) -> Iterator[dict[str, float]]:
        """Seconds by process, filled in when the block ends."""
        names = ("worker", "web", "postgres", "scheduler", "agent")
        before = {name: _processor_seconds(self._process(name)) for name in names}
        spent: dict[str, float] = {}
        yield spent
        spent |= {name: _processor_seconds(self._process(name)) - before[name] for name in names}

    @contextmanager
    def watching_memory(self, names: Sequence[str]) -> Iterator[Peak]:
        """The most resident memory that these processes hold together during the block."""
        processes, peak, over = [self._process(name) for name in names], Peak(), threading.Event()

        def sample() -> None:
            held = sum(process.memory_info().rss for process in processes)
            peak.megabytes = max(peak.megabytes, held / 1e6)

        def watch() -> None:
            while not over.wait(_SAMPLE_SECONDS):
                sample()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield peak
        finally:
            over.set()
            watcher.join()
        sample()

    def _process(self, name: str) -> psutil.Process:
        return psutil.Process(int((self.stack.data_dir.run / f"{name}.pid").read_text()))


@contextmanager
def running() -> Iterator[Service]:
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        del os.environ[name]
    with (
        TemporaryDirectory(prefix="tillproof-bench-") as folder,
        empty_stack(DataDir(Path(folder)), port=free_port()) as stack,
        serving(stack),
    ):
        service = Service(stack, free_port())
        service.start("agent", service.agent_port)
        stack.wait_until_healthy()
        stack.wait_for(service.agent_url(turn_seconds=0), what="the scripted agent")
        yield service


def _processor_seconds(parent: psutil.Process) -> float:
    total = 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            spent = process.cpu_times()
            total += spent.user + spent.system + spent.children_user + spent.children_system
    return total
