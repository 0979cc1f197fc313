"""Functions that let a sandbox call take one round trip to load and one to commit.

They run with the caller's rights, so row-level security applies to them as to any query.
"""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        CREATE FUNCTION load_sandbox(tenant uuid, hash bytea)
        RETURNS TABLE (id uuid, version integer, state bytea, closed boolean, calls integer)
        LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM set_config('tillproof.organisation_id', tenant::text, true);
            RETURN QUERY
                SELECT s.id, s.version, s.state, s.closed_at IS NOT NULL, s.calls
                FROM sandboxes s WHERE s.organisation_id = tenant AND s.key_hash = hash;
        END $$;

        -- False, and nothing written, if the sandbox has changed, closed or filled up meanwhile.
        CREATE FUNCTION commit_sandbox_call(
            tenant uuid, sandbox uuid, loaded_version integer, was_closed boolean,
            new_state bytea, new_busy_until timestamptz, new_action text,
            is_provider_call boolean, is_write boolean, is_handover boolean, max_calls integer
        ) RETURNS boolean LANGUAGE plpgsql AS $$
        DECLARE
            call_number integer;
        BEGIN
            PERFORM set_config('tillproof.organisation_id', tenant::text, true);
            IF new_state IS NULL AND NOT is_write AND NOT is_handover THEN
                -- A read need not wait for the disk: if Postgres crashes, the attempt restarts.
                PERFORM set_config('synchronous_commit', 'off', true);
            END IF;
            UPDATE sandboxes SET
                state = coalesce(new_state, state),
                version = version + (new_state IS NOT NULL)::integer,
                busy_until = CASE WHEN new_state IS NULL THEN busy_until ELSE new_busy_until END,
                calls = calls + (new_action IS NOT NULL)::integer,
                provider_calls = provider_calls + is_provider_call::integer,
                writes = writes + is_write::integer,
                handovers = handovers + is_handover::integer,
                late_write_pending = late_write_pending OR (was_closed AND is_write),
                active_at = clock_timestamp()
            WHERE organisation_id = tenant AND id = sandbox AND version = loaded_version
                AND (closed_at IS NOT NULL) = was_closed AND calls < max_calls
            RETURNING calls INTO call_number;
            IF call_number IS NOT NULL AND new_action IS NOT NULL THEN
                INSERT INTO actions (organisation_id, sandbox_id, number, action)
                VALUES (tenant, sandbox, call_number, new_action);
            END IF;
            RETURN call_number IS NOT NULL;
        END $$;

        -- A web process holds the advisory lock of its row's id for as long as it is connected.
        CREATE VIEW live_web_processes AS
            SELECT id, started_at FROM web_processes
            WHERE lost_at IS NULL AND seen_at > clock_timestamp() - interval '15 seconds'
                AND id IN (
                    SELECT (classid::bigint << 32) + objid::bigint
                    FROM pg_locks JOIN pg_database ON pg_database.oid = database
                    WHERE locktype = 'advisory' AND objsubid = 1 AND granted
                        AND datname = current_database()
                );
        GRANT SELECT ON live_web_processes TO tillproof_runtime;
    """)
