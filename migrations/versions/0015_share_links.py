"""Links that show one run to people without an account."""

from alembic import op

from tillproof.infra import ddl

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    ddl.tenant_table(
        "share_links",
        f"""{ddl.ENTITY}, {ddl.within("share_links", "runs", "run_id")},
        token_hash bytea NOT NULL UNIQUE, last_four text NOT NULL, name text,
        expires_at timestamptz, revoked_at timestamptz""",
    )
    op.execute("CREATE INDEX ON share_links (run_id, created_at, id)")
