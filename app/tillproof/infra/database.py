"""Connections and transactions. Every one runs as the runtime role, under row-level security."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from uuid import UUID

import psycopg
from sqlalchemy import Connection, Engine, create_engine, event, text
from sqlalchemy.orm import Session, SessionTransaction

from tillproof.infra.settings import settings

RUNTIME_ROLE = "tillproof_runtime"
ASSUME_RUNTIME_ROLE = f"SET ROLE {RUNTIME_ROLE}; SET TIME ZONE 'UTC'"
CONNECT_TIMEOUT_SECONDS = 5
_LEAST_IDLE_SECONDS = 5
_SET_TENANT = text("SELECT set_config('tillproof.organisation_id', :id, true)")


class _TenantSession(Session):
    pass


@event.listens_for(_TenantSession, "after_begin")
def _scope_to_tenant(session: Session, _: SessionTransaction, connection: Connection) -> None:
    # Local to the transaction: a plain SET would reach the connection's next user.
    connection.execute(_SET_TENANT, {"id": str(session.info["organisation_id"])})


@cache
def engine() -> Engine:
    return create_engine("postgresql+psycopg://", creator=_connect, pool_size=12, max_overflow=0)


@contextmanager
def tenant_session(organisation_id: UUID, *, actor: str = "Tillproof") -> Iterator[Session]:
    """A transaction that sees one organisation's rows. It commits when the block ends.

    `actor` is who the audit log names for what is done in it.
    """
    info = {"organisation_id": organisation_id, "actor": actor}
    with _TenantSession(engine(), info=info, expire_on_commit=False) as session, session.begin():
        yield session


@contextmanager
def shared_session() -> Iterator[Session]:
    """A transaction for the tables that belong to no organisation. It sees no tenant's rows."""
    with Session(engine(), expire_on_commit=False) as session, session.begin():
        yield session


def tenant_of(session: Session) -> UUID:
    organisation_id: UUID = session.info["organisation_id"]
    return organisation_id


def actor_of(session: Session) -> str:
    actor: str = session.info["actor"]
    return actor


def _connect() -> psycopg.Connection[Any]:
    url = settings().database_url.get_secret_value()
    connection = psycopg.connect(url, connect_timeout=CONNECT_TIMEOUT_SECONDS, autocommit=True)
    try:
        connection.execute(ASSUME_RUNTIME_ROLE)
        # A frozen process must lose its row locks along with its leases, or nothing can take over.
        idle_seconds = max(settings().lease_seconds, _LEAST_IDLE_SECONDS)
        connection.execute(
            "SELECT set_config('idle_in_transaction_session_timeout', %s, false)",
            [f"{idle_seconds:g}s"],
        )
    except psycopg.Error:
        connection.close()
        raise
    connection.autocommit = False
    return connection
