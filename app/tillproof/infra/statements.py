"""Single SQL statements, each its own transaction, for what a worker does in every attempt.

A session takes four or more round trips, which a hundred threads sharing one interpreter cannot
afford. Here those of one organisation that are waiting share a single one.
"""

import atexit
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any, LiteralString
from uuid import UUID

import psycopg
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool

from tillproof.infra.database import CONNECT_TIMEOUT_SECONDS
from tillproof.infra.lanes import Lanes
from tillproof.infra.prepared import PreparedConnection, Transaction
from tillproof.infra.settings import settings

_SET_TENANT = b"SET LOCAL tillproof.organisation_id = '%b'"
_IN_HASTE = b"SET LOCAL synchronous_commit = off"
# An organisation uses two at most, and the statements of no tenant one.
_CONNECTIONS = 4
_MOST_IN_A_TRIP = 16
_PATIENCE_SECONDS = 30
_OPENING = threading.Lock()


@dataclass(slots=True)
class _Errand:
    statement: str
    values: Mapping[str, Any]
    outcome: list[TupleRow] | Exception | None = None


_LANES = Lanes[_Errand]()


def run(
    statement: LiteralString,
    values: Mapping[str, Any],
    *,
    tenant: UUID | None = None,
    durable: bool = False,
) -> list[TupleRow]:
    """Run a statement that returns rows. Without a `tenant` it sees no tenant's rows.

    A semicolon always separates statements, which commit together and give the last one's rows.
    A tenant's statement waits for the disk only if it is `durable`, and then so does all that
    came before it. The rest can be lost if Postgres crashes, which restarts the attempt anyway.
    In a statement, `now()` is when its round trip began.
    """
    errand = _Errand(statement, {**values, "tenant": tenant})
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with _LANES.joined((tenant, durable), errand) as lead:
        if lead:
            with _connection(deadline) as connection:
                _carry(connection, lead.gather(_MOST_IN_A_TRIP), _opening(tenant, durable))
    if not isinstance(errand.outcome, list):
        raise errand.outcome or InterruptedError("The thread that ran this statement was stopped.")
    return errand.outcome


def _opening(tenant: UUID | None, durable: bool) -> Transaction:
    if tenant is None:
        return []
    return [_SET_TENANT % tenant.hex.encode(), *([] if durable else [_IN_HASTE])]


def _carry(
    connection: PreparedConnection, errands: Sequence[_Errand], opening: Transaction
) -> None:
    """Give each its outcome. One's mistake is no other's, but a lost connection is everyone's."""
    sound, transactions = [], []
    for errand in errands:
        try:
            transactions.append([*opening, *connection.commands(errand.statement, errand.values)])
            sound.append(errand)
        except Exception as error:  # noqa: BLE001 - raised in the errand's own thread
            errand.outcome = error
    try:
        for errand, outcome in zip(sound, connection.outcomes(transactions), strict=True):
            errand.outcome = outcome
    except psycopg.OperationalError as error:
        for errand in sound:
            if errand.outcome is None:
                # Raising writes its traceback into an exception, so threads cannot share one.
                errand.outcome = copy(error)


@contextmanager
def _connection(deadline: float) -> Iterator[PreparedConnection]:
    with _OPENING:
        pool = _pool()
    # While Postgres is down, the time spent behind others counts too.
    connection = pool.getconn(max(deadline - time.monotonic(), 0.1))
    try:
        yield connection
    finally:
        if connection.broken:
            # After Postgres has restarted, each idle connection would fail attempts of its own.
            pool.drain()
        pool.putconn(connection)


@cache
def _pool() -> ConnectionPool[PreparedConnection]:
    pool = ConnectionPool(
        settings().database_url.get_secret_value(),
        connection_class=PreparedConnection,
        kwargs={"autocommit": True, "connect_timeout": CONNECT_TIMEOUT_SECONDS},
        configure=PreparedConnection.set_up,
        min_size=1,
        max_size=_CONNECTIONS,
        # Keeps the pool's growing pauses between tries short once the database is back.
        reconnect_timeout=CONNECT_TIMEOUT_SECONDS,
        # It then starts over, or the threads that are waiting would wait out their 30 s.
        reconnect_failed=ConnectionPool.check,
        open=True,
    )
    atexit.register(pool.close)
    return pool
