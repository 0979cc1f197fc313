"""Single SQL statements, each its own transaction and one round trip.

For what a worker does several times in every attempt. A session takes four or more round trips,
which a hundred threads sharing one interpreter cannot afford.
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

_SET_TENANT = "SET LOCAL tillproof.organisation_id = %(tenant)s"
_IN_HASTE = "SET LOCAL synchronous_commit = off"
_OPENING = threading.Lock()


def run(
    statement: LiteralString,
    values: Mapping[str, Any],
    *,
    tenant: UUID | None = None,
    durable: bool = False,
) -> list[TupleRow]:
    """Run a statement that returns rows. Without a `tenant` it sees no tenant's rows.

    A tenant's statement waits for the disk only if it is `durable`, and then so does all that
    came before it. The rest can be lost if Postgres crashes, which restarts the attempt anyway.
    """
    with _OPENING:
        pool = _pool()
    connection = pool.getconn()
    try:
        if tenant is None:
            return connection.execute(statement, values).fetchall()
        # Statements that are sent as one text are one transaction, so the settings end with it.
        # The driver quotes the values; a pipeline could bind them, but costs the worker more CPU.
        script = ";".join([_SET_TENANT, *([] if durable else [_IN_HASTE]), statement])
        cursor = psycopg.ClientCursor(connection).execute(script, {**values, "tenant": str(tenant)})
        return cursor.set_result(-1).fetchall()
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
        # The driver hands the interpreter over many times a statement. With more connections,
        # threads spend longer passing it to each other than they gain.
        max_size=3,
        # Keeps the pool's growing pauses between tries short once the database is back.
        reconnect_timeout=CONNECT_TIMEOUT_SECONDS,
        # It then starts over, or the threads that are waiting would wait out their 30 s.
        reconnect_failed=ConnectionPool.check,
        open=True,
    )
    atexit.register(pool.close)
    return pool


def _assume_runtime_role(connection: psycopg.Connection) -> None:
    connection.execute(ASSUME_RUNTIME_ROLE)
