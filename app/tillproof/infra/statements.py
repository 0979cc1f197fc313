"""Single SQL statements, each its own transaction and one round trip.

For what a worker does several times in every attempt. A session costs five round trips and about
ten times the CPU, which a hundred threads sharing one interpreter cannot afford.
"""

import atexit
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, LiteralString
from uuid import UUID

import psycopg
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool

from tillproof.infra.database import ASSUME_RUNTIME_ROLE, CONNECT_TIMEOUT_SECONDS
from tillproof.infra.settings import settings

_SET_TENANT = "SELECT set_config('tillproof.organisation_id', %s, true)"
_OPENING = threading.Lock()


def run(
    statement: LiteralString, values: Mapping[str, Any], *, tenant: UUID | None = None
) -> list[TupleRow]:
    """Run a statement that returns rows. Without a `tenant` it sees no tenant's rows."""
    with _OPENING:
        pool = _pool()
    connection = pool.getconn()
    try:
        if tenant is None:
            return connection.execute(statement, values).fetchall()
        # What is sent in one pipeline is one transaction, so the setting ends with it.
        with connection.pipeline():
            connection.execute(_SET_TENANT, [str(tenant)])
            cursor = connection.execute(statement, values)
        return cursor.fetchall()
    except psycopg.OperationalError:
        if connection.broken:
            # After Postgres has restarted, each idle connection would fail an attempt of its own.
            pool.drain()
        raise
    finally:
        pool.putconn(connection)


@cache
def _pool() -> ConnectionPool:
    pool = ConnectionPool(
        settings().database_url.get_secret_value(),
        kwargs={"autocommit": True, "connect_timeout": CONNECT_TIMEOUT_SECONDS},
        configure=_assume_runtime_role,
        min_size=1,
        max_size=8,
        # Keeps the pool's growing pauses between tries short once the database is back.
        reconnect_timeout=CONNECT_TIMEOUT_SECONDS,
        open=True,
    )
    atexit.register(pool.close)
    return pool


def _assume_runtime_role(connection: psycopg.Connection) -> None:
    connection.execute(ASSUME_RUNTIME_ROLE)
