"""Single SQL statements, each its own transaction and one round trip.

For what a worker does several times in every attempt. A session takes four or more round trips,
which a hundred threads sharing one interpreter cannot afford. Nor can Postgres afford to plan
each statement anew, which takes it longer than to run them.
"""

import atexit
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, LiteralString
from uuid import UUID

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool

from tillproof.infra.database import ASSUME_RUNTIME_ROLE, CONNECT_TIMEOUT_SECONDS
from tillproof.infra.settings import settings
from tillproof.infra.turnstile import Turnstile

_SET_TENANT = b"SET LOCAL tillproof.organisation_id = %b"
_IN_HASTE = b"SET LOCAL synchronous_commit = off"
# A plan is kept however its tables grow, so it must not count on their being small.
_PLAN_ONCE = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off"
_PLACEHOLDER = re.compile(r"%\((\w+)\)s")
# With more, threads spend longer passing the interpreter round than they gain.
_CONNECTIONS = 3
_PATIENCE_SECONDS = 30
_OPENING = threading.Lock()
# A busy worker's threads queue here, so this is where organisations share its processor time.
_TURNSTILE = Turnstile(_CONNECTIONS)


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
    """
    with _connection(tenant) as connection:
        script = []
        if tenant is not None:
            values = {**values, "tenant": tenant}
            script = [_SET_TENANT % connection.quoted(str(tenant).encode())]
            script += [] if durable else [_IN_HASTE]
        script += [connection.call_of(text, names, values) for text, names in _parts(statement)]
        # Statements that are sent as one text are one transaction, so the settings end with it.
        return connection.rows_of(b";".join(script))


@contextmanager
def _connection(tenant: UUID | None) -> Iterator["_Connection"]:
    with _OPENING:
        pool = _pool()
    deadline, connection = time.monotonic() + _PATIENCE_SECONDS, None
    _TURNSTILE.enter(tenant)
    try:
        # While Postgres is down, the time spent behind others counts too.
        connection = pool.getconn(max(deadline - time.monotonic(), 0.1))
        yield connection
    except psycopg.OperationalError:
        if connection and connection.broken:
            # After Postgres has restarted, each idle connection would fail an attempt of its own.
            pool.drain()
        raise
    finally:
        if connection:
            pool.putconn(connection)
        _TURNSTILE.leave()


@cache
def _parts(statement: str) -> list[tuple[bytes, list[str]]]:
    return [_numbered(part) for part in statement.split(";")]


def _numbered(statement: str) -> tuple[bytes, list[str]]:
    """With $1, $2 and so on for its placeholders, and the names that these stand for."""
    names = list(dict.fromkeys(_PLACEHOLDER.findall(statement)))
    return _PLACEHOLDER.sub(lambda it: f"${names.index(it[1]) + 1}", statement).encode(), names


class _Connection(psycopg.Connection[TupleRow]):
    """Calls libpq itself. A cursor would hand the interpreter over several times a statement."""

    def set_up(self) -> None:
        self.execute(f"{ASSUME_RUNTIME_ROLE}; {_PLAN_ONCE}")
        self._names: dict[tuple[bytes, tuple[int, ...]], bytes] = {}
        self._adapter = Transformer(self)
        self._escaping = pq.Escaping(self.pgconn)

    def quoted(self, value: bytes | bytearray | memoryview | None) -> bytes:
        return b"NULL" if value is None else self._escaping.escape_literal(value)

    def call_of(self, text: bytes, names: list[str], values: Mapping[str, Any]) -> bytes:
        """The SQL that runs `text`, which is prepared on first use."""
        given = [values[name] for name in names]
        arguments = self._adapter.dump_sequence(given, [PyFormat.TEXT] * len(given))
        types = self._adapter.types or ()
        if (name := self._names.get((text, types))) is None:
            name = b"statement_%d" % len(self._names)
            self._checked(self.pgconn.prepare(name, text, types))
            self._names[text, types] = name
        listed = b"(%b)" % b",".join(map(self.quoted, arguments)) if arguments else b""
        return b"EXECUTE %b%b" % (name, listed)

    def rows_of(self, script: bytes) -> list[TupleRow]:
        result = self._checked(self.pgconn.exec_(script))
        self._adapter.set_pgresult(result)
        return self._adapter.load_rows(0, result.ntuples, tuple)

    def _checked(self, result: pq.abc.PGresult) -> pq.abc.PGresult:
        if self.broken:
            raise psycopg.OperationalError(result.get_error_message())
        if result.status not in (pq.ExecStatus.COMMAND_OK, pq.ExecStatus.TUPLES_OK):
            raise error_from_result(result)
        return result


@cache
def _pool() -> ConnectionPool[_Connection]:
    pool = ConnectionPool(
        settings().database_url.get_secret_value(),
        connection_class=_Connection,
        kwargs={"autocommit": True, "connect_timeout": CONNECT_TIMEOUT_SECONDS},
        configure=_Connection.set_up,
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
