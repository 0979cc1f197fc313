"""How long an organisation's results are kept, and a check of the encryption key."""

from alembic import op

from tillproof.infra.ddl import cross_tenant_query, shared_table, tenant_table

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    shared_table("key_check", "id integer PRIMARY KEY, sealed bytea NOT NULL")
    tenant_table(
        "retention_periods",
        """days integer NOT NULL, chosen_days integer NOT NULL,
        shortens_to_days integer, shortens_at timestamptz, PRIMARY KEY (organisation_id)""",
    )
    # Until now nothing was deleted. Whoever would soon lose a run gets the usual notice first.
    op.execute("""
        INSERT INTO retention_periods (organisation_id, days, chosen_days)
        SELECT organisation_id, current_date - min(created_at)::date + 32, 90 FROM runs
        GROUP BY organisation_id HAVING min(created_at) < now() - interval '60 days'
    """)
    cross_tenant_query(
        "organisation_ids()", returns="SETOF uuid", query="SELECT id FROM organisations"
    )
