"""The twin's storage on the serving path: one round trip to load, and one to commit."""

from dataclasses import dataclass
from datetime import datetime
from select import POLLIN
from typing import Any
from uuid import UUID

from psycopg import AsyncConnection, OperationalError
from psycopg_pool import AsyncConnectionPool, PoolTimeout

from tillproof.core.evidence.actions import Action, DeskEvent
from tillproof.infra import live_keys
from tillproof.infra.database import ASSUME_RUNTIME_ROLE, CONNECT_TIMEOUT_SECONDS
from tillproof.infra.polling import is_ready
from tillproof.infra.settings import settings
from tillproof.sandboxes.routing import Candidate

# These functions run with the caller's rights. They exist to scope the transaction to its tenant
# within the same round trip.
_LOAD = "SELECT * FROM load_sandbox_for_call(%s, %b)"
_ON_KEY = "SELECT * FROM sandboxes_on_key(%s, %b, %s)"
_ADD_NAMES = "SELECT add_sandbox_names(%s, %s, %s)"
_COMMIT = """
    SELECT commit_sandbox_call(
        %(organisation_id)s, %(id)s, %(version)s, %(closed)s, %(state)b, %(busy_until)s,
        %(action)s, %(provider_call)s, %(write)s, %(handover)s, %(max_calls)s
    )
"""
_CALLED = "SELECT * FROM cross_tenant.sandboxes_called(%b, %s)"
# A run that has a `stop_reason` sends no further turn, and the sweeper finishes stopping it.
_NOTE_LIVE_KEY = (
    "SELECT set_config('tillproof.organisation_id', %(organisation_id)s::text, true)",
    """UPDATE runs SET stop_reason = coalesce(stop_reason, %(reason)s)
    WHERE finished_at IS NULL AND id = (SELECT run_id FROM attempts WHERE sandbox_id = %(id)s)""",
    """UPDATE attempts SET stopping = true
    WHERE run_id = (SELECT run_id FROM attempts WHERE sandbox_id = %(id)s)
        AND status = 'running'""",
    "UPDATE sandboxes SET live_key_seen = true WHERE id = %(id)s",
)


@dataclass(frozen=True)
class Loaded:
    organisation_id: UUID
    id: UUID
    version: int
    state: bytes | None
    closed: bool
    calls: int
    barred: str | None
    """Why a playground's key is refused: `closed`, `expired` or `suspended`."""
    expires: bool = False
    """Only such a sandbox can be barred."""


class Store:
    def __init__(self) -> None:
        self.pool = AsyncConnectionPool(
            settings().database_url.get_secret_value(),
            kwargs={"autocommit": True, "connect_timeout": CONNECT_TIMEOUT_SECONDS},
            configure=assume_runtime_role,
            min_size=2,
            max_size=10,
            timeout=10,
            # Keeps the pool's growing pauses between tries short once the database is back.
            reconnect_timeout=CONNECT_TIMEOUT_SECONDS,
            reconnect_failed=AsyncConnectionPool.check,
            open=False,
        )

    async def load(self, organisation_id: UUID, key_hash: bytes) -> Loaded | None:
        try:
            return await self._load(organisation_id, key_hash)
        except PoolTimeout:
            raise
        except OperationalError:
            # After Postgres has restarted, each idle connection would fail a call of its own.
            await self.pool.drain()
            return await self._load(organisation_id, key_hash)

    async def _load(self, organisation_id: UUID, key_hash: bytes) -> Loaded | None:
        async with self.pool.connection() as connection:
            cursor = await connection.execute(_LOAD, (organisation_id, key_hash), binary=True)
            row = await cursor.fetchone()
        return Loaded(organisation_id, *row) if row else None

    async def on_fixed_key(
        self, organisation_id: UUID, key_hash: bytes, names: list[str]
    ) -> list[Candidate] | None:
        """The sandboxes that hold any of `names`, and with no names those that may expect a call.

        That is the open one, or else the earlier ones whose agent may still be at work. None if
        this is no working fixed key.
        """
        async with self.pool.connection() as connection:
            cursor = await connection.execute(_ON_KEY, (organisation_id, key_hash, names))
            rows = await cursor.fetchall()
        return [Candidate(*row) for row in rows if row[0]] if rows else None

    async def note_live_key(self, key_hash: bytes, names: list[str]) -> bool:
        """Stop the test that a call belongs to, by its key or by `names`. False if it is none."""
        reason = live_keys.SEEN.model_dump_json()
        async with self.pool.connection() as connection:
            called = await (await connection.execute(_CALLED, (key_hash, names))).fetchall()
            for organisation_id, sandbox_id in called:
                values = {"organisation_id": organisation_id, "id": sandbox_id, "reason": reason}
                async with connection.transaction():
                    for statement in _NOTE_LIVE_KEY:
                        await connection.execute(statement, values)
        return bool(called)

    async def add_names(self, loaded: Loaded, names: set[str]) -> None:
        async with self.pool.connection() as connection:
            await connection.execute(_ADD_NAMES, (loaded.organisation_id, loaded.id, sorted(names)))

    async def commit(
        self,
        loaded: Loaded,
        *,
        max_calls: int,
        state: bytes | None = None,
        busy_until: datetime | None = None,
        action: Action | None = None,
    ) -> bool:
        """Store a new state and an action together. False if nothing was: load it again."""
        values = {
            "organisation_id": loaded.organisation_id,
            "id": loaded.id,
            "version": loaded.version,
            "closed": loaded.closed,
            "max_calls": max_calls,
            "state": state,
            "busy_until": busy_until,
            "action": action and action.model_dump_json(exclude_defaults=True),
            "provider_call": bool(action and action.is_for_provider and not action.anonymous),
            "write": bool(action and (action.effects or action.attempted or action.is_late_write)),
            "handover": bool(action and action.desk is DeskEvent.HANDOVER),
        }
        try:
            async with self.pool.connection() as connection:
                # An idle connection has something to read only if it has been dropped.
                if not is_ready(connection.fileno(), POLLIN):
                    row = await (await connection.execute(_COMMIT, values)).fetchone()
                    return bool(row and row[0])
        except PoolTimeout:
            raise
        except OperationalError:
            # It may have landed, so it is not tried again.
            await self.pool.drain()
            raise
        await self.pool.drain()
        return False


async def assume_runtime_role(connection: AsyncConnection[Any]) -> None:
    await connection.execute(ASSUME_RUNTIME_ROLE)
