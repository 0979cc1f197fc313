"""Model keys, and what was spent on models."""

from alembic import op

from tillproof.infra import ddl

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    ddl.tenant_table(
        "own_models",
        """provider varchar(40) NOT NULL, model text NOT NULL, base_url text NOT NULL,
        sealed_key bytea, saved_at timestamptz NOT NULL, PRIMARY KEY (organisation_id)""",
    )
    ddl.tenant_table(
        "counted_drafts",
        f"draft_id uuid PRIMARY KEY, {ddl.CREATED}, given_back boolean NOT NULL DEFAULT false",
        grant=f"{ddl.APPEND_ONLY}, UPDATE (given_back)",
    )
    ddl.tenant_table(
        "model_calls",
        f"""{ddl.ENTITY}, purpose text NOT NULL, through_gateway boolean NOT NULL,
        reserved integer NOT NULL, spent integer""",
        grant=f"{ddl.APPEND_ONLY}, UPDATE (spent)",
    )
    op.execute("""
        CREATE INDEX ON counted_drafts (organisation_id, created_at);
        CREATE INDEX ON model_calls (organisation_id, created_at);
    """)
