"""An organisation's own Stripe sandbox, and what its attempts have made there."""

from alembic import op

from tillproof.infra import ddl

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    ddl.tenant_table(
        "connected_accounts",
        """account_id text NOT NULL, name text, sealed_key bytea NOT NULL, last_four text NOT NULL,
        saved_at timestamptz NOT NULL, tested_until timestamptz, PRIMARY KEY (organisation_id)""",
    )
    ddl.tenant_table(
        "stagings",
        f"""{ddl.ENTITY}, made text, first text, last text, vouchers text,
        released_at timestamptz, due_at timestamptz NOT NULL""",
    )
    ddl.cross_tenant_query(
        "stagings_due()",
        returns="TABLE (organisation_id uuid, staging_id uuid)",
        query="""
            SELECT DISTINCT ON (organisation_id) organisation_id, id FROM stagings
            WHERE due_at <= now() ORDER BY organisation_id, created_at
        """,
    )
    op.execute("""
        CREATE INDEX stagings_due_at_idx ON stagings (due_at);
        ALTER TABLE agents ADD connected_sandbox boolean NOT NULL DEFAULT false;
        ALTER TABLE runs ADD unstaged integer NOT NULL DEFAULT 0;

        -- As in 0013, and a connected account is a ring too, under its organisation's id.
        CREATE OR REPLACE FUNCTION key_ring_waits(ring uuid) RETURNS boolean
        LANGUAGE plpgsql AS $$
        BEGIN
            RETURN EXISTS (SELECT FROM key_rings WHERE id = ring AND tested_until > now())
                OR EXISTS (
                    SELECT FROM connected_accounts
                    WHERE organisation_id = ring AND tested_until > now()
                )
                OR EXISTS (
                    SELECT FROM sandboxes
                    WHERE key_ring_id = ring AND closed_at > now() - interval '5 minutes'
                        AND clock_timestamp() < CASE WHEN active_at > closed_at
                            THEN least(
                                active_at + greatest(rest, '2 seconds'),
                                closed_at + rest + '30 seconds'
                            )
                            ELSE closed_at + rest END
                );
        END $$;
    """)
