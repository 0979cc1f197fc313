"""What migrations build tables from. Released migrations call these, so their SQL never changes."""

import time
from collections.abc import Sequence

from alembic import op
from psycopg.errors import DeadlockDetected, LockNotAvailable
from sqlalchemy.exc import OperationalError

CREATED = "created_at timestamptz NOT NULL DEFAULT clock_timestamp()"
ENTITY = f"id uuid PRIMARY KEY, {CREATED}"
APPEND_ONLY = "SELECT, INSERT"
_LOCK_TRIES = 400
_ALL = "SELECT, INSERT, UPDATE, DELETE"
_TENANT = "nullif(current_setting('tillproof.organisation_id', true), '')::uuid"


def shared_table(name: str, columns: str, *, grant: str = _ALL) -> None:
    op.execute(f"CREATE TABLE {name} ({columns}); GRANT {grant} ON {name} TO tillproof_runtime")


def tenant_table(name: str, columns: str, *, grant: str = _ALL) -> None:
    """A table with an `organisation_id`, under forced row-level security."""
    owner = (
        f"organisation_id uuid NOT NULL CONSTRAINT {name}_organisations_fkey "
        "REFERENCES organisations ON DELETE CASCADE"
    )
    shared_table(name, f"{owner}, {columns}", grant=grant)
    op.execute(f"""
        ALTER TABLE {name} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY tenant ON {name} USING (organisation_id = {_TENANT});
        CREATE POLICY cross_tenant ON {name} TO CURRENT_USER
            USING (current_setting('tillproof.cross_tenant', true) = 'on');
    """)


def lock_together(tables: Sequence[str]) -> None:
    """Lock them all, while the service goes on. Taking one after another would deadlock with it."""
    connection = op.get_bind()
    usual = connection.exec_driver_sql("SHOW lock_timeout").scalar()
    for tries_left in reversed(range(_LOCK_TRIES)):
        try:
            with connection.begin_nested():
                # Well within `deadlock_timeout`, so that it is never the service that gives way.
                op.execute("SET LOCAL lock_timeout = '50ms'")
                op.execute(f"LOCK TABLE {', '.join(tables)}; SET LOCAL lock_timeout = '{usual}'")
        except OperationalError as error:
            if not (tries_left and isinstance(error.orig, LockNotAvailable | DeadlockDetected)):
                raise
            time.sleep(0.1)
        else:
            return


def within(table: str, parent: str, column: str) -> str:
    """A column of `table` that names a row of `parent` in the same organisation."""
    return (
        f"{column} uuid NOT NULL, CONSTRAINT {table}_{parent}_fkey "
        f"FOREIGN KEY (organisation_id, {column}) REFERENCES {parent} (organisation_id, id) "
        "ON DELETE CASCADE"
    )


def cross_tenant_query(signature: str, *, returns: str, query: str) -> None:
    """A function that runs `query` over every organisation. It must return none of their content.

    `returns` is `TABLE (…)` or `SETOF …`. Where a name could be either, it is the column.
    """
    schema = op.get_bind().exec_driver_sql("SELECT quote_ident(current_schema())").scalar()
    op.execute(f"""
        CREATE FUNCTION cross_tenant.{signature} RETURNS {returns}
        -- With pg_temp last, a caller's temporary table cannot stand in for one of ours.
        LANGUAGE plpgsql SECURITY DEFINER SET search_path = {schema}, pg_temp AS $$
        #variable_conflict use_column
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            RETURN QUERY {query};
        END $$;
        REVOKE ALL ON FUNCTION cross_tenant.{signature} FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION cross_tenant.{signature} TO tillproof_runtime;
    """)
