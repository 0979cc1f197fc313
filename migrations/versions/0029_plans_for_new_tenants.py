"""Hides the tenant from the planner, which takes one that is new since ANALYZE to have no rows."""

from alembic import op

from tillproof.infra.ddl import lock_together

revision = "0029"
down_revision = "0028"

_TENANT = "(SELECT nullif(current_setting('tillproof.organisation_id', true), '')::uuid)"
_ACROSS = "(SELECT current_setting('tillproof.cross_tenant', true) = 'on')"
_TABLES = """
    SELECT quote_ident(tablename) FROM pg_policies
    WHERE schemaname = current_schema() AND policyname = 'tenant'
    -- Queries tend to lock a parent first, and each new row's key then checks its organisation.
    ORDER BY tablename = 'organisations', quote_ident(tablename)::regclass::oid
"""


def upgrade() -> None:
    tables = op.get_bind().exec_driver_sql(_TABLES).scalars().all()
    lock_together(tables)
    for table in tables:
        column = "id" if table == "organisations" else "organisation_id"
        op.execute(f"""
            ALTER POLICY tenant ON {table} USING ({column} = {_TENANT});
            ALTER POLICY cross_tenant ON {table} USING ({_ACROSS});
        """)
