"""The whole service on one machine."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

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
from tillproof.infra.settings import PREFIX

DEFAULT_PORT = 8000
# Agents on this machine or its private network may be called; link-local addresses may not.
_LOCAL_NETWORKS = "127.0.0.0/8,::1/128,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"
_START_SECONDS = 90


@dataclass(frozen=True)
class Stack:
    supervisor: Supervisor
    data_dir: DataDir
    environment: Mapping[str, str]
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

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

    def start_service(self) -> None:
        """Start web, worker and scheduler; the web first, so that it is the last to stop."""
        self.start("web", "web", "--port", str(self.port))
        self.start("worker", "worker")
        self.start("scheduler", "scheduler")

    def wait_for(self, url: str, *, what: str) -> None:
        with httpx.Client(trust_env=False, timeout=5) as client:

            def answers() -> bool:
                try:
                    return client.get(url).is_success
                except httpx.TransportError:
                    return False

            self.supervisor.wait_until(answers, what=what, timeout_seconds=_START_SECONDS)

    def wait_until_healthy(self) -> None:
        self.wait_for(f"{self.url}/healthz", what="the service to become healthy")


def open_data_dir(path: Path | None) -> DataDir:
    return DataDir(path or default_data_dir())


def choose_port(port: int | None) -> int:
    try:
        require_free_port(port or DEFAULT_PORT)
    except LaunchError:
        if port:
            raise
        return free_port()
    return port or DEFAULT_PORT


@contextmanager
def local_stack(data_dir: DataDir, *, port: int) -> Iterator[Stack]:
    """A migrated Postgres and a Redis: the configured ones, or else our own until the block ends.

    Any `TILLPROOF_*` variable that is set wins over the local default.
    """
    with data_dir.lock(), Supervisor() as supervisor:
        given = {name: it for name, it in os.environ.items() if name.startswith(PREFIX) and it}
        defaults = {
            "PUBLIC_URL": f"http://127.0.0.1:{port}",
            "ALLOWED_NETWORKS": _LOCAL_NETWORKS,
            "ENCRYPTION_KEY": data_dir.secret("encryption-key"),
        }
        if f"{PREFIX}DATABASE_URL" not in given:
            urls = start_postgres(supervisor, data_dir)
            defaults |= {"DATABASE_URL": urls.app_url, "MIGRATION_DATABASE_URL": urls.owner_url}
        if f"{PREFIX}REDIS_URL" not in given:
            defaults["REDIS_URL"] = start_redis(supervisor, data_dir)
        environment = {f"{PREFIX}{name}": value for name, value in defaults.items()} | given
        stack = Stack(supervisor, data_dir, environment, port)
        supervisor.finish(stack.start("migrate", "migrate"), timeout_seconds=600)
        data_dir.write_environment(environment)
        yield stack
