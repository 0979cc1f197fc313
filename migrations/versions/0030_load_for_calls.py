"""Loading a sandbox also tells whether it can be barred, so that any other may be remembered."""

from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    op.execute("""
        CREATE FUNCTION load_sandbox_for_call(tenant uuid, hash bytea)
        RETURNS TABLE (
            id uuid, version integer, state bytea, closed boolean, calls integer, barred text,
            expires boolean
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
                END, s.expires_at IS NOT NULL
                FROM sandboxes s WHERE s.organisation_id = tenant AND s.key_hash = hash;
        END $$;
    """)
