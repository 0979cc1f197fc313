"""Brings a database up to date, as its owner."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import psycopg
from alembic import command
from alembic.config import Config
from psycopg import sql
from sqlalchemy import Connection, NullPool, create_engine, text

from tillproof.infra import assets
from tillproof.infra.database import CONNECT_TIMEOUT_SECONDS, RUNTIME_ROLE
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import settings

_ONE_AT_A_TIME = text("SELECT pg_advisory_xact_lock(hashtext('tillproof.migrate'), 0)")


def migrate() -> None:
    """Apply every migration, and let the application's login assume the runtime role."""
    with owner_connection() as connection:
        connection.execute(_ONE_AT_A_TIME)
        provide_runtime_role(connection)
        upgrade(connection)


def upgrade(connection: Connection, revision: str = "head") -> None:
    command.upgrade(alembic_config(connection), revision)
    # Each process reads it at start, to refuse a database that is behind its release.
    connection.execute(text(f"GRANT SELECT ON alembic_version TO {RUNTIME_ROLE}"))


@contextmanager
def owner_connection() -> Iterator[Connection]:
    url = settings().migration_database_url or settings().database_url
    creator = partial(_connect, url.get_secret_value())
    with create_engine("postgresql+psycopg://", creator=creator, poolclass=NullPool).begin() as it:
        yield it


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(assets.MIGRATIONS).replace("%", "%%"))
    return config


def _connect(url: str) -> psycopg.Connection:
    return psycopg.connect(url, connect_timeout=CONNECT_TIMEOUT_SECONDS)


def provide_runtime_role(connection: Connection) -> None:
    """Roles belong to the cluster, not the database, so no migration or backup holds this one."""
    with _connect(settings().database_url.get_secret_value()) as application:
        login = application.info.user
    raw = connection.connection.driver_connection
    assert isinstance(raw, psycopg.Connection)  # noqa: S101
    role, member = sql.Identifier(RUNTIME_ROLE), sql.Identifier(login)
    create = sql.SQL("CREATE ROLE {} NOLOGIN").format(role)
    grant = sql.SQL("GRANT {} TO {}").format(role, member)
    # From Postgres 16, making a role gives membership of it without the right to assume it.
    may_assume = "SET" if raw.info.server_version >= 160000 else "MEMBER"
    try:
        if not raw.execute("SELECT FROM pg_roles WHERE rolname = %s", [RUNTIME_ROLE]).rowcount:
            raw.execute(create)
        has_role = "SELECT WHERE pg_has_role(%s, %s, %s)"
        if not raw.execute(has_role, [login, RUNTIME_ROLE, may_assume]).rowcount:
            raw.execute(grant)
    except psycopg.errors.InsufficientPrivilege:
        raise Misconfigured(
            "The migration's login may not manage roles. Have an administrator run: "
            f"{create.as_string()}; {grant.as_string()};"
        ) from None
