"""What operating the service needs to know across organisations."""

from alembic import op

from tillproof.infra import ddl

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.execute("CREATE INDEX runs_finished_idx ON runs (finished_at)")
    ddl.cross_tenant_query(
        "recent_verdicts(within interval)",
        returns="TABLE (verdict text, runs bigint)",
        query="""
            SELECT verdict::text, count(*) FROM runs
            WHERE finished_at > now() - within AND verdict IS NOT NULL GROUP BY verdict
        """,
    )
