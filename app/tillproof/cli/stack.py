"""The whole service on one machine."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tillproof.cli import readiness
from tillproof.cli.loading import loading
from tillproof.cli.local import (
    Child,
    DataDir,
    LaunchError,
    Supervisor,
    default_data_dir,
    free_port,
    require_free_port,
    start_postgres,
    start_redis,
)
from tillproof.infra.settings import PREFIX, Risk, settings

DEFAULT_PORT = 8000
# Agents on this machine or its private network may be called; link-local addresses may not.
_LOCAL_NETWORKS = "127.0.0.0/8,::1/128,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"
_START_SECONDS = 90
# Asking more often would take processor time from the processes that we are waiting for.
_PROBE_SECONDS = 0.05


@dataclass(frozen=True)
class Stack:
    supervisor: Supervisor
    data_dir: DataDir
    environment: dict[str, str]
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def mail_file(self) -> Path:
        """Where mail goes when no SMTP server is set."""
        return self.data_dir.logs / "mail.txt"

    def start(self, name: str, *arguments: str, module: str = "tillproof") -> Child:
        """Start one of our own processes, with its output in the data folder's logs."""
        return self.supervisor.start(
            name,
            # -P keeps files in the user's folder from shadowing our imports.
            [sys.executable, "-P", "-m", module, *arguments],
            env={**os.environ, **self.environment},
            log=self.data_dir.logs / f"{name}.log",
            pid_file=self.data_dir.run / f"{name}.pid",
        )

    def start_servers(self) -> None:
        """Start Postgres and Redis, unless they are configured, and fill in `environment`.

        Any `TILLPROOF_*` variable that is set wins over the local default.
        """
        given = _configured()
        defaults = {
            "PUBLIC_URL": self.url,
            "ALLOWED_NETWORKS": _LOCAL_NETWORKS,
            "MAIL_FILE": str(self.mail_file),
            "LOG_FORMAT": "text",
            # These processes listen on loopback alone.
            "ACCEPT_RISKS": ",".join(Risk),
            "ENCRYPTION_KEY": self.data_dir.secret("encryption-key"),
        }
        if f"{PREFIX}DATABASE_URL" not in given:
            urls = start_postgres(self.supervisor, self.data_dir)
            defaults |= {"DATABASE_URL": urls.app_url, "MIGRATION_DATABASE_URL": urls.owner_url}
        if f"{PREFIX}REDIS_URL" not in given:
            defaults["REDIS_URL"] = start_redis(self.supervisor, self.data_dir)
        self.environment.update({f"{PREFIX}{name}": it for name, it in defaults.items()} | given)

    def start_service(self) -> None:
        """Start web, worker and scheduler, which begin work once the stack is published."""
        gate = ("--start-after", str(self.data_dir.environment_file))
        # The web first, so that it is the last to stop.
        self.start("web", "web", "--port", str(self.port), *gate)
        # Its threads take turns at one interpreter, and lose time passing that between cores.
        self.start("worker", "worker", *gate).keep_to_one_core()
        self.start("scheduler", "scheduler", *gate)

    def publish(self) -> None:
        """Tell our processes and the admin commands that the database is ready."""
        self.data_dir.remember_port(self.port)
        self.data_dir.write_environment(self.environment)

    def wait_for(self, url: str, *, what: str) -> None:
        with httpx.Client(trust_env=False, timeout=5) as client:

            def answers() -> bool:
                time.sleep(_PROBE_SECONDS)
                try:
                    return client.get(url).is_success
                except httpx.TransportError:
                    return False

            self.supervisor.wait_until(answers, what=what, timeout_seconds=_START_SECONDS)

    def wait_until_healthy(self) -> None:
        self.wait_for(f"{self.url}/healthz", what="the service to become healthy")


def open_data_dir(path: Path | None) -> DataDir:
    return DataDir(path or default_data_dir())


def choose_port(port: int | None, data_dir: DataDir) -> int:
    """The given port if it is free. With none, the last one comes first, so that old links work."""
    if port:
        require_free_port(port)
        return port
    for candidate in filter(None, (data_dir.last_port, DEFAULT_PORT)):
        with suppress(LaunchError):
            require_free_port(candidate)
            return candidate
    return free_port()


@contextmanager
def empty_stack(data_dir: DataDir, *, port: int) -> Iterator[Stack]:
    """Own the data folder, with nothing running yet. All that is started stops with the block."""
    with data_dir.lock(), Supervisor() as supervisor:
        yield Stack(supervisor, data_dir, {}, port)


@contextmanager
def local_stack(data_dir: DataDir, *, port: int) -> Iterator[Stack]:
    """A migrated Postgres and a Redis, which leave this process's own settings alone."""
    with empty_stack(data_dir, port=port) as stack:
        stack.start_servers()
        stack.supervisor.finish(stack.start("migrate", "migrate"), timeout_seconds=600)
        stack.publish()
        yield stack


@contextmanager
def serving(stack: Stack) -> Iterator[None]:
    """Start the whole service on an empty stack, and point this process at it.

    Imports are most of the start-up, so web, worker and scheduler do theirs during the migration.
    They may not be healthy yet when the block begins.
    """
    stack.start_servers()
    with using(stack.environment):
        readiness.require_database()
        if f"{PREFIX}REDIS_URL" in _configured():
            readiness.require_redis()
        stack.start_service()
        with loading():
            from tillproof.cli.migration import migrate

        migrate()
        stack.publish()
        yield


@contextmanager
def using(environment: Mapping[str, str]) -> Iterator[None]:
    """Point this process at a local stack. Its settings must not have been read yet."""
    original = dict(os.environ)
    os.environ.update(environment)
    try:
        settings()
    finally:
        # Read once and kept, they need not reach any process that we start later.
        os.environ.clear()
        os.environ.update(original)
    try:
        yield
    finally:
        from tillproof.infra.database import engine

        engine().dispose()


def _configured() -> dict[str, str]:
    return {name: it for name, it in os.environ.items() if name.startswith(PREFIX) and it}
