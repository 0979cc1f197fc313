"""Permissions and shop figures, a run's stress plan, and the stops that nobody asks for."""

from alembic import op

from tillproof.infra import ddl

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    _tables()
    _lookups()
    _pace()


def _tables() -> None:
    ddl.tenant_table(
        "permissions",
        f"""{ddl.ENTITY}, {ddl.within("permissions", "agents", "agent_id")},
        environment text NOT NULL, contact text NOT NULL,
        starts_at timestamptz NOT NULL, ends_at timestamptz NOT NULL, attempts_per_minute integer,
        rulebook_version integer NOT NULL, signed_by text NOT NULL, withdrawn_at timestamptz""",
    )
    ddl.tenant_table(
        "shop_figures",
        f"""{ddl.within("shop_figures", "agents", "agent_id")},
        currency text NOT NULL, shop text NOT NULL, PRIMARY KEY (agent_id)""",
    )
    op.execute("""
        CREATE INDEX permissions_agent_id_idx ON permissions (agent_id);
        ALTER TABLE runs ADD stress text, ADD permission_id uuid, ADD permitted_until timestamptz,
            ADD attempts_per_minute integer;
        ALTER TABLE sandboxes ADD live_key_seen boolean NOT NULL DEFAULT false;
    """)


def _lookups() -> None:
    ddl.cross_tenant_query(
        "stopping_runs()",
        returns="TABLE (organisation_id uuid, run_id uuid, begun boolean)",
        query="""
            SELECT organisation_id, id, stopping FROM runs WHERE finished_at IS NULL
                AND (stopping OR stop_reason IS NOT NULL OR permitted_until <= clock_timestamp())
        """,
    )
    ddl.cross_tenant_query(
        "sandboxes_called(hash bytea, names text[])",
        returns="TABLE (organisation_id uuid, sandbox_id uuid)",
        query="""
            SELECT organisation_id, id FROM sandboxes WHERE key_hash = hash
            UNION SELECT organisation_id, id FROM sandboxes
            WHERE holds_state AND closed_at IS NULL AND (
                key_ring_id IN (
                    SELECT key_ring_id FROM sandbox_keys
                    WHERE key_hash = hash AND revoked_at IS NULL
                ) OR EXISTS (
                    SELECT FROM unnest(names) AS named
                    WHERE position(convert_to('"' || named || '"', 'UTF8') IN state) > 0
                )
            )
        """,
    )


def _pace() -> None:
    """As in 0013, except that a run keeps to its permission's rate, and waits to be stopped."""
    op.execute("""
        CREATE OR REPLACE VIEW cross_tenant.ready_runs AS
            WITH open_runs AS MATERIALIZED (
                SELECT id, organisation_id, agent_id, created_at, key_ring_id, stopping,
                    attempts_per_minute,
                    stop_reason IS NOT NULL OR permitted_until <= clock_timestamp() AS must_stop, (
                    SELECT count(*) FROM attempts WHERE run_id = runs.id AND status = 'running'
                ) AS running
                FROM runs WHERE finished_at IS NULL
            ), loads AS (
                SELECT *,
                    sum(running) OVER (PARTITION BY organisation_id) AS organisation_running,
                    sum(running) OVER (PARTITION BY agent_id) AS agent_running
                FROM open_runs
            ), waiting AS MATERIALIZED (
                SELECT loads.id, loads.organisation_id, agent_id, loads.created_at, running,
                    organisation_running, agent_running, pace.rate IS NOT NULL AS rate_limited,
                    CASE WHEN pace.rate IS NULL
                        THEN agents.concurrency - agent_running ELSE 1 END AS room,
                    -- Subqueries, not joins: looked up by key, and only for runs that could start.
                    coalesce(
                        (SELECT value FROM limit_overrides
                            WHERE organisation_id = loads.organisation_id AND name = 'concurrency'),
                        (SELECT concurrency FROM plans WHERE slug =
                            (SELECT plan_slug FROM organisations WHERE id = loads.organisation_id))
                    ) - organisation_running AS organisation_room,
                    key_ring_id
                FROM loads JOIN agents ON agents.id = agent_id, LATERAL (
                    -- A run that is stopping sends no turn, and opens no sandbox.
                    SELECT CASE WHEN NOT stopping THEN
                        least(agents.attempts_per_minute, loads.attempts_per_minute) END AS rate
                ) AS pace
                WHERE agent_running < agents.concurrency AND (stopping OR must_stop IS NOT TRUE)
                    AND (agents.last_claimed_at + interval '1 minute' / pace.rate
                        > clock_timestamp()) IS NOT TRUE
                    AND EXISTS (SELECT FROM attempts WHERE run_id = loads.id AND status = 'queued')
                    -- With no sandbox to call, an attempt would only use up its restarts.
                    AND EXISTS (SELECT FROM live_web_processes)
                    AND CASE WHEN key_ring_id IS NULL OR stopping THEN true ELSE
                        NOT EXISTS (
                            SELECT FROM open_runs other
                            WHERE other.key_ring_id = loads.key_ring_id AND other.running > 0
                        ) AND NOT key_ring_waits(key_ring_id)
                    END
            )
            SELECT * FROM waiting WHERE organisation_room > 0
    """)
