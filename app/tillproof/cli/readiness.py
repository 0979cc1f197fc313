"""Checks of the configured servers, so that a command which cannot work says why at once.

No message repeats a URL, or what a parser says about one, since that may quote the password.
"""

import os
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

from tillproof.infra import assets
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import PREFIX, settings

_TIMEOUT_SECONDS = 5
_BEHIND = "The database is not up to date. Run `tillproof migrate` first."
# Unlike information_schema, the catalogue is open to a login that has no role yet.
_COLUMNS = """
    SELECT relname, attname FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relkind IN ('r', 'p') AND pg_table_is_visible(pg_class.oid)
"""
# A login can become any role that it is a member of.
_POWERS = """
    SELECT bool_or(rolsuper), bool_or(rolbypassrls), bool_or(rolcreaterole OR rolreplication),
        bool_or(rolname = %(owner)s OR oid IN (
            SELECT relowner FROM pg_class WHERE relrowsecurity AND pg_table_is_visible(oid)
        ))
    FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER')
"""
_POWER_NAMES = ("is a superuser", "bypasses row security", "may manage roles or replicate")
_OWNS = "is the tables' owner"
_OWNS_BY_DEFAULT = f"would own the tables, as {PREFIX}MIGRATION_DATABASE_URL is not set"


def require_database() -> None:
    """Raise `Misconfigured` unless the application and the migrations can both sign in."""
    _connect("DATABASE_URL", settings().database_url.get_secret_value()).close()
    if url := settings().migration_database_url:
        _connect("MIGRATION_DATABASE_URL", url.get_secret_value()).close()


def login_powers(*, migrating: bool = False) -> list[str]:
    """How the application's login could get past row-level security, as "is a superuser".

    When `migrating`, the login that is about to make the tables counts as their owner already.
    """
    url, owner = settings().database_url, None
    if migrating:
        owner_url = settings().migration_database_url or url
        with _connect("MIGRATION_DATABASE_URL", owner_url.get_secret_value()) as connection:
            owner = connection.info.user
    with _connect("DATABASE_URL", url.get_secret_value()) as connection:
        (held,) = connection.execute(_POWERS, {"owner": owner})
    is_sole_login = migrating and not settings().migration_database_url
    names = (*_POWER_NAMES, _OWNS_BY_DEFAULT if is_sole_login else _OWNS)
    powers = [name for name, has in zip(names, held, strict=True) if has]
    # A superuser is a member of every role.
    return powers[:1] if held[0] else powers


def require_migrated_database() -> None:
    """Raise `Misconfigured` unless the database has all of this release, and may be used.

    A database that is ahead passes, since migrations run while the previous release still serves.
    """
    from tillproof.infra.database import ASSUME_RUNTIME_ROLE, RUNTIME_ROLE
    from tillproof.schema import metadata

    needed = {(table.name, it.name) for table in metadata.tables.values() for it in table.columns}
    with _connect("DATABASE_URL", settings().database_url.get_secret_value()) as connection:
        if not needed <= set(connection.execute(_COLUMNS)):
            raise Misconfigured(_BEHIND)
        try:
            connection.execute(ASSUME_RUNTIME_ROLE)
        except psycopg.DatabaseError:
            raise Misconfigured(
                f"The login in {PREFIX}DATABASE_URL may not assume the role {RUNTIME_ROLE}. "
                "Run `tillproof migrate` with that URL set."
            ) from None
        # Some migrations change only functions, which the columns do not show.
        if _revision(connection) < newest_revision():
            raise Misconfigured(_BEHIND)


def newest_revision() -> str:
    """From the files' names, since Alembic would import every migration to say."""
    return max(it.name.partition("_")[0] for it in assets.MIGRATIONS.glob("versions/[0-9]*.py"))


def _revision(connection: psycopg.Connection) -> str:
    try:
        found = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    except psycopg.errors.InsufficientPrivilege:
        # The last `migrate` was an earlier release's.
        return ""
    return str(found[0]) if found else ""


def require_known_key() -> None:
    """Raise `Misconfigured` unless the encryption key is the database's."""
    from tillproof.privacy import rotation

    rotation.require_known_key()


def require_redis() -> None:
    """Raise `Misconfigured` unless Redis answers."""
    from redis import Redis, RedisError

    try:
        with Redis.from_url(
            settings().redis_url.get_secret_value(),
            socket_connect_timeout=_TIMEOUT_SECONDS,
            socket_timeout=_TIMEOUT_SECONDS,
        ) as client:
            client.ping()
    except (ValueError, TypeError):
        raise _malformed("REDIS_URL") from None
    except RedisError as error:
        raise _unusable("Redis", "REDIS_URL", error) from None


def require_writable(name: str, file: Path | None) -> None:
    """Raise `Misconfigured` unless the setting's file could be written. It is left untouched."""
    if file is None:
        return
    if os.access(file, os.F_OK):
        is_writable = not file.is_dir() and os.access(file, os.W_OK)
    else:
        is_writable = os.access(file.parent, os.W_OK | os.X_OK) and file.parent.is_dir()
    if not is_writable:
        raise Misconfigured(
            f"{PREFIX}{name} cannot be written: {file}. Name a file in a folder that exists, and "
            "that this user may write to."
        )


def _connect(name: str, url: str) -> psycopg.Connection:
    # libpq would take the rest of a password with a bare @ or / for the host, and report it.
    credentials = url.partition("://")[2].partition("?")[0].rpartition("@")[0]
    if "@" in credentials or "/" in credentials:
        raise _malformed(name)
    try:
        conninfo_to_dict(url)
    except (psycopg.ProgrammingError, UnicodeError):
        raise _malformed(name) from None
    try:
        return psycopg.connect(url, connect_timeout=_TIMEOUT_SECONDS, autocommit=True)
    except psycopg.Error as error:
        raise _unusable("database", name, error) from None


def _malformed(name: str) -> Misconfigured:
    return Misconfigured(
        f"{PREFIX}{name} is not a valid URL. Percent-encode any of @ / ? # % in its password."
    )


def _unusable(server: str, name: str, error: Exception) -> Misconfigured:
    reason = str(error).partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
    return Misconfigured(f"Could not use the {server} in {PREFIX}{name}: {reason}.")
