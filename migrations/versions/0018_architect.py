"""The Architect's drafts."""

from alembic import op

from tillproof.infra import ddl

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    ddl.tenant_table(
        "drafts",
        f"""{ddl.ENTITY}, {ddl.within("drafts", "agents", "agent_id")}, name text NOT NULL,
        policy text NOT NULL, warning text, created_by text NOT NULL, status varchar(40) NOT NULL,
        reading text, writing text NOT NULL, plan text, failure text, finished_at timestamptz,
        suite_id uuid, claims integer NOT NULL, lease_token uuid, lease_expires_at timestamptz""",
    )
    op.execute("""
        CREATE INDEX ON drafts (organisation_id, created_at);
        CREATE INDEX drafts_owed_idx ON drafts (created_at) WHERE finished_at IS NULL;
    """)
    ddl.cross_tenant_query(
        "drafts_due()",
        returns="TABLE (organisation_id uuid, id uuid)",
        query="""
            SELECT organisation_id, id FROM drafts
            WHERE finished_at IS NULL AND (lease_expires_at > now()) IS NOT TRUE
            ORDER BY created_at
        """,
    )
