"""Whether sandboxes could be reached throughout an attempt.

A call that never got through leaves no action, so an outage of ours would look like an agent
that did nothing. Each web process therefore keeps a row and an advisory lock. Postgres frees the
lock the moment the process or its connection dies.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any

import psycopg

from tillproof.infra import statements
from tillproof.infra.database import CONNECT_TIMEOUT_SECONDS
from tillproof.infra.settings import settings
from tillproof.sandboxes.stalls import STALL_SECONDS, Stalls
from tillproof.sandboxes.store import assume_runtime_role

_BEAT_SECONDS = 0.25
_RECONNECT_SECONDS = 1
_NOTICING = """
    WITH live AS MATERIALIZED (SELECT * FROM live_web_processes), gone AS (
        SELECT id FROM web_processes WHERE lost_at IS NULL AND id NOT IN (SELECT id FROM live)
    ), noticed AS (
        UPDATE web_processes SET lost_at = clock_timestamp()
        WHERE lost_at IS NULL AND id IN (SELECT id FROM gone)
    )
"""
_NOTICE_LOSSES = f"{_NOTICING} SELECT"
_ENTER = """
    WITH new AS (INSERT INTO web_processes DEFAULT VALUES RETURNING id)
    SELECT id, pg_advisory_lock(id) FROM new
"""
# A process that stalled for too long has been lost, even if nobody looked in the meantime.
_BEAT = """
    UPDATE web_processes SET seen_at = clock_timestamp()
    WHERE id = %s AND id IN (SELECT id FROM live_web_processes)
    RETURNING set_config('synchronous_commit', 'off', true)
"""
_RECORD_FAULT = "INSERT INTO web_processes (lost_at) VALUES (clock_timestamp())"
_LEAVE = "DELETE FROM web_processes WHERE id = %s OR lost_at < now() - interval '7 days'"
_INTERRUPTED = f"""
    {_NOTICING}
    SELECT EXISTS (SELECT FROM gone)
        OR EXISTS (SELECT FROM web_processes WHERE lost_at >= %(since)s)
        OR NOT EXISTS (SELECT FROM live WHERE started_at <= %(since)s),
        EXISTS (
            SELECT FROM web_processes
            WHERE lost_at IS NULL AND seen_at < clock_timestamp() - interval '{STALL_SECONDS} s'
        )
"""  # noqa: S608

log = logging.getLogger(__name__)


def interrupted_since(since: datetime, *, called_late: Callable[[], bool]) -> bool:
    """False only if one web process has served since then, and none has been lost.

    Ask once the sandbox is closed. A process that is standing still may hold calls that were made
    in time, so this waits until it is back or lost, and then asks `called_late` if any came.
    """
    waited = False
    while True:
        ((interrupted, stalled),) = statements.run(_INTERRUPTED, {"since": since})
        if interrupted or not stalled:
            return interrupted or (waited and called_late())
        waited = True
        time.sleep(_BEAT_SECONDS)


class Presence:
    def __init__(self) -> None:
        self.present = False
        self._faulted = asyncio.Event()
        self._recorded = asyncio.Event()
        self.stalls = Stalls(self._faulted.set)

    async def report_fault(self) -> None:
        """Say that a call went unserved and unrecorded, which counts as an outage.

        Await it before answering the call, or the attempt may be graded first.
        """
        self._recorded.clear()
        self._faulted.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._recorded.wait(), CONNECT_TIMEOUT_SECONDS)

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep())
        try:
            yield
            # Such a call is about to be cut off, though another process may serve the rest.
            if not await self.stalls.calls_end():
                await self.report_fault()
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def _keep(self) -> None:
        url = settings().database_url.get_secret_value()
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(
                    url, autocommit=True, connect_timeout=CONNECT_TIMEOUT_SECONDS
                ) as connection:
                    await self._stay(connection)
            except psycopg.Error as error:
                log.warning("Cannot serve sandboxes without the database: %s", error)
            self.present = False
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _stay(self, connection: psycopg.AsyncConnection[Any]) -> None:
        await assume_runtime_role(connection)
        await connection.execute(_NOTICE_LOSSES)
        record_faults = partial(self._record_faults, connection)
        # Calls left over from an outage must not count against the attempts that start after it.
        await self.stalls.calls_end(meanwhile=record_faults)
        await record_faults()
        ((process_id, _),) = await (await connection.execute(_ENTER)).fetchall()
        self.present = True
        try:
            while (await connection.execute(_BEAT, [process_id])).rowcount:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._faulted.wait(), _BEAT_SECONDS)
                await self.stalls.catch_up(meanwhile=record_faults)
                await record_faults()
        except asyncio.CancelledError:
            with suppress(psycopg.Error):
                await connection.execute(_LEAVE, [process_id])
            raise

    async def _record_faults(self, connection: psycopg.AsyncConnection[Any]) -> None:
        while self._faulted.is_set():
            self._faulted.clear()
            try:
                await connection.execute(_RECORD_FAULT)
            except psycopg.Error:
                self._faulted.set()
                raise
        self._recorded.set()
