"""The long-running processes, and the migration. Each imports only its own part of the service."""

import logging
import os
import time
from pathlib import Path

from tillproof.cli import readiness, safety
from tillproof.cli.loading import loading
from tillproof.cli.local import require_free_port
from tillproof.infra.logs import configure_logging
from tillproof.infra.settings import misspelt, settings

log = logging.getLogger(__name__)


def run_web(*, host: str, port: int, start_after: Path | None) -> None:
    _configure()
    require_free_port(port, host=host)
    with loading():
        from tillproof.web.server import WebServer

    server = WebServer(host=host, port=port)
    _wait_for(start_after)
    # Not Redis too: without it the web still serves sandboxes, and /healthz says what is missing.
    _require_safe_and_migrated()
    server.run()


def run_worker(*, start_after: Path | None) -> None:
    _configure()
    readiness.require_writable("HEARTBEAT_FILE", settings().heartbeat_file)
    with loading():
        from tillproof_workers.worker import run

    _wait_for(start_after)
    _require_safe_and_migrated()
    readiness.require_redis()
    log.info("Starting a worker with %s threads", settings().worker_threads)
    run()


def run_scheduler(*, start_after: Path | None) -> None:
    _configure()
    readiness.require_writable("HEARTBEAT_FILE", settings().heartbeat_file)
    if not settings().smtp_url:
        readiness.require_writable("MAIL_FILE", settings().mail_file)
    with loading():
        from tillproof_workers.scheduler import run

    _wait_for(start_after)
    _require_safe_and_migrated()
    readiness.require_redis()
    log.info("Starting a scheduler")
    run()


def run_migrate() -> None:
    readiness.require_database()
    with loading():
        from tillproof.cli.migration import migrate

    # After the import, or Alembic lists its plugins.
    _configure()
    safety.refuse_unsafe(settings(), login_powers=readiness.login_powers(migrating=True))
    migrate()


def _configure() -> None:
    configure_logging()
    for name, meant in misspelt(os.environ).items():
        log.warning("%s is not a setting, and is ignored. Did you mean %s?", name, meant)


def _require_safe_and_migrated() -> None:
    safety.refuse_unsafe(settings(), login_powers=readiness.login_powers())
    readiness.require_migrated_database()
    readiness.require_known_key()


def _wait_for(path: Path | None) -> None:
    while path and not path.exists():
        time.sleep(0.02)
