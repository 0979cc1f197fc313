"""Relays, and the calls that wait for them."""

from alembic import op

from tillproof.infra import ddl

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    ddl.tenant_table(
        "relays",
        f"""
        {ddl.within("relays", "runs", "run_id")},
        relay_id uuid,
        polls bigint NOT NULL DEFAULT 0,
        seen_at timestamptz NOT NULL,
        lost_at timestamptz,
        PRIMARY KEY (run_id)
        """,
    )
    ddl.tenant_table(
        "relay_calls",
        f"""
        {ddl.ENTITY},
        {ddl.within("relay_calls", "runs", "run_id")},
        sealed_request bytea,
        wanted_until timestamptz NOT NULL,
        poll bigint,
        dropped boolean NOT NULL DEFAULT false,
        pieces_posted integer NOT NULL DEFAULT 0,
        sealed_pieces bytea[] NOT NULL DEFAULT '{{}}'
        """,
    )
    op.execute("CREATE INDEX relay_calls_run_id_idx ON relay_calls (run_id)")
    ddl.cross_tenant_query(
        "organisations_with_old_calls()",
        returns="SETOF uuid",
        query="SELECT DISTINCT organisation_id FROM relay_calls WHERE wanted_until < now()",
    )
