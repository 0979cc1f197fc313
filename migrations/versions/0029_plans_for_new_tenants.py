"""Hides the tenant from the planner, which takes one that is new since ANALYZE to have no rows."""

from alembic import op

revision = "0029"
down_revision = "0028"

_TENANT = "(SELECT nullif(current_setting('tillproof.organisation_id', true), '')::uuid)"
_ACROSS = "(SELECT current_setting('tillproof.cross_tenant', true) = 'on')"
_TABLES = """
    SELECT quote_ident(tablename) FROM pg_policies
    WHERE schemaname = current_schema() AND policyname = 'tenant' ORDER BY tablename
"""


def upgrade() -> None:
    for table in op.get_bind().exec_driver_sql(_TABLES).scalars().all():
        column = "id" if table == "organisations" else "organisation_id"
        op.execute(f"""
            ALTER POLICY tenant ON {table} USING ({column} = {_TENANT});
            ALTER POLICY cross_tenant ON {table} USING ({_ACROSS});
        """)
