"""Sandboxes that are opened by hand."""

from alembic import op

from tillproof.infra.ddl import ENTITY, cross_tenant_query, tenant_table, within

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    tenant_table(
        "playgrounds",
        f"""
        {ENTITY},
        {within("playgrounds", "sandboxes", "sandbox_id")},
        opened_by text NOT NULL,
        setup text NOT NULL,
        staged text NOT NULL,
        sealed_key bytea,
        grading text,
        CONSTRAINT playgrounds_sandbox_id_key UNIQUE (sandbox_id)
        """,
    )
    op.execute("""
        CREATE INDEX playgrounds_organisation_id_created_at_id_idx
            ON playgrounds (organisation_id, created_at, id);
        ALTER TABLE sandboxes ADD expires_at timestamptz;

        -- Like load_sandbox, whose columns the previous release counts on.
        CREATE FUNCTION load_sandbox_to_serve(tenant uuid, hash bytea)
        RETURNS TABLE (
            id uuid, version integer, state bytea, closed boolean, calls integer, barred text
        ) LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM set_config('tillproof.organisation_id', tenant::text, true);
            RETURN QUERY
                SELECT s.id, s.version, s.state, s.closed_at IS NOT NULL, s.calls, CASE
                    WHEN s.expires_at IS NULL THEN NULL
                    WHEN s.closed_at < s.expires_at THEN 'closed'
                    WHEN s.expires_at <= clock_timestamp() THEN 'expired'
                    WHEN EXISTS (
                        SELECT FROM organisations o
                        WHERE o.id = tenant AND o.suspended_at IS NOT NULL
                    ) THEN 'suspended'
                END
                FROM sandboxes s WHERE s.organisation_id = tenant AND s.key_hash = hash;
        END $$;
    """)
    cross_tenant_query(
        "organisations_with_expired_playgrounds()",
        returns="SETOF uuid",
        query="""
            SELECT DISTINCT organisation_id FROM sandboxes
            WHERE holds_state AND closed_at IS NULL AND expires_at <= now()
        """,
    )
