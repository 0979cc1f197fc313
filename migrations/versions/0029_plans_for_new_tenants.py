"""Keeps the row policies of the tables that grow with a run out of the planner's choices.

It takes an organisation that is new since the last ANALYZE to have no rows, and would scan all that
it has again for each row of a join. These tables are read by their parent's key anyway.
"""

from alembic import op

from tillproof.infra.ddl import lock_together

revision = "0029"
down_revision = "0028"

_TENANT = "(SELECT nullif(current_setting('tillproof.organisation_id', true), '')::uuid)"
_ACROSS = "(SELECT current_setting('tillproof.cross_tenant', true) = 'on')"
_TABLES = ("attempts", "run_scenarios", "turns", "sandboxes", "actions")


def upgrade() -> None:
    lock_together(_TABLES)
    for table in _TABLES:
        # Inside `coalesce`, the comparison has no estimate of its own and can choose no index.
        op.execute(f"""
            ALTER POLICY tenant ON {table} USING (coalesce(organisation_id = {_TENANT}, false));
            ALTER POLICY cross_tenant ON {table} USING ({_ACROSS});
        """)
