"""Runs real Postgres and Redis, and any other child process, for a stack on one machine."""

from tillproof.cli.local.data_dir import DataDir, default_data_dir
from tillproof.cli.local.errors import DataDirBusy, LaunchError
from tillproof.cli.local.ports import free_port, require_free_port
from tillproof.cli.local.postgres import PostgresUrls, start_postgres
from tillproof.cli.local.processes import Child
from tillproof.cli.local.redis_server import start_redis
from tillproof.cli.local.signals import stop_deferred, stop_on_signals
from tillproof.cli.local.supervisor import Supervisor

__all__ = [
    "Child",
    "DataDir",
    "DataDirBusy",
    "LaunchError",
    "PostgresUrls",
    "Supervisor",
    "default_data_dir",
    "free_port",
    "require_free_port",
    "start_postgres",
    "start_redis",
    "stop_deferred",
    "stop_on_signals",
]
