"""The one path across organisations: three functions that return only ids and counts.

They run as the owner, and switch on the policy that lets the owner see every tenant's rows.
"""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        CREATE SCHEMA cross_tenant;
        GRANT USAGE ON SCHEMA cross_tenant TO tillproof_runtime;

        -- Open runs whose agent has room for another attempt. Not granted to anyone.
        CREATE VIEW cross_tenant.ready_runs AS
            WITH open_runs AS MATERIALIZED (
                SELECT id, organisation_id, agent_id, created_at, (
                    SELECT count(*) FROM attempts WHERE run_id = runs.id AND status = 'running'
                ) AS running
                FROM runs WHERE finished_at IS NULL
            ), loads AS (
                SELECT *,
                    sum(running) OVER (PARTITION BY organisation_id) AS organisation_running,
                    sum(running) OVER (PARTITION BY agent_id) AS agent_running
                FROM open_runs
            )
            SELECT loads.*, agents.attempts_per_minute IS NOT NULL AS rate_limited,
                CASE WHEN agents.attempts_per_minute IS NULL
                    THEN agents.concurrency - agent_running ELSE 1 END AS room
            FROM loads JOIN agents ON agents.id = agent_id
            WHERE agent_running < agents.concurrency
                AND (agents.last_claimed_at + interval '1 minute' / agents.attempts_per_minute
                    > clock_timestamp()) IS NOT TRUE
                AND EXISTS (SELECT FROM attempts WHERE run_id = loads.id AND status = 'queued')
                -- With no sandbox to call, an attempt would only use up its restarts.
                AND EXISTS (SELECT FROM live_web_processes);

        CREATE FUNCTION cross_tenant.claim_attempt(token uuid, duration interval)
        RETURNS TABLE (organisation_id uuid, attempt_id uuid)
        LANGUAGE plpgsql SECURITY DEFINER AS $$
        DECLARE
            chosen record;
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            -- The claimant's next write flushes this one, and others are waiting for the lock.
            PERFORM set_config('synchronous_commit', 'off', true);
            -- Claims take turns, so that two cannot both take an agent's last place.
            PERFORM pg_advisory_xact_lock(hashtext('tillproof.claim'), 0);
            SELECT * INTO chosen FROM cross_tenant.ready_runs
                ORDER BY organisation_running, running, created_at LIMIT 1;
            IF NOT FOUND THEN
                RETURN;
            END IF;
            -- Runs are locked before their attempts everywhere.
            UPDATE runs SET status = 'running', started_at = clock_timestamp()
                WHERE id = chosen.id AND status = 'queued';
            IF chosen.rate_limited THEN
                UPDATE agents SET last_claimed_at = clock_timestamp() WHERE id = chosen.agent_id;
            END IF;
            RETURN QUERY
                UPDATE attempts SET status = 'running', claims = claims + 1, lease_token = token,
                    lease_expires_at = clock_timestamp() + duration
                WHERE id = (
                    SELECT id FROM attempts WHERE run_id = chosen.id AND status = 'queued'
                    ORDER BY position, number LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
                )
                RETURNING attempts.organisation_id, attempts.id;
        END $$;

        CREATE FUNCTION cross_tenant.claimable_attempts() RETURNS integer
        LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            RETURN (
                SELECT coalesce(sum(claimable), 0) FROM (
                    SELECT least(min(room), sum((
                        SELECT count(*) FROM (
                            SELECT FROM attempts WHERE run_id = ready.id AND status = 'queued'
                            LIMIT ready.room
                        ) AS queued
                    ))) AS claimable
                    FROM cross_tenant.ready_runs AS ready GROUP BY agent_id
                ) AS by_agent
            );
        END $$;

        CREATE FUNCTION cross_tenant.organisations_to_sweep(state_kept_for interval)
        RETURNS SETOF uuid LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            RETURN QUERY
                SELECT organisation_id FROM attempts
                    WHERE status = 'running' AND lease_expires_at < now()
                UNION SELECT organisation_id FROM runs r WHERE finished_at IS NULL
                    AND NOT EXISTS (SELECT FROM attempts WHERE run_id = r.id AND status = 'queued')
                    AND NOT EXISTS (SELECT FROM attempts WHERE run_id = r.id AND status = 'running')
                UNION SELECT organisation_id FROM sandboxes WHERE late_write_pending
                UNION SELECT organisation_id FROM sandboxes
                    WHERE holds_state AND closed_at < now() - state_kept_for;
        END $$;

        REVOKE ALL ON ALL FUNCTIONS IN SCHEMA cross_tenant FROM PUBLIC;
        GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA cross_tenant TO tillproof_runtime;
    """)
    schema = op.get_bind().exec_driver_sql("SELECT quote_ident(current_schema())").scalar()
    for function in ("claim_attempt", "claimable_attempts", "organisations_to_sweep"):
        # With pg_temp last, a caller's temporary table cannot stand in for one of ours.
        op.execute(f"ALTER FUNCTION cross_tenant.{function} SET search_path = {schema}, pg_temp")
