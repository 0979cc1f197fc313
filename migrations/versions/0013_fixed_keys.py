"""Fixed sandbox keys: their rings, the turns that attempts take on one, and where a call belongs.

The functions in the default schema run with the caller's rights, under row-level security.
"""

from alembic import op

from tillproof.infra import ddl

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    _tables()
    _functions()
    _turns()


def _tables() -> None:
    ddl.tenant_table(
        "key_rings",
        f"""{ddl.ENTITY}, {ddl.within("key_rings", "agents", "agent_id")},
        expires_at timestamptz, released_at timestamptz, tested_until timestamptz,
        UNIQUE (organisation_id, id)""",
    )
    ddl.tenant_table(
        "sandbox_keys",
        f"""{ddl.ENTITY}, {ddl.within("sandbox_keys", "key_rings", "key_ring_id")},
        name text NOT NULL, key_hash bytea NOT NULL UNIQUE, sealed_key bytea NOT NULL,
        last_four text NOT NULL, last_used_at timestamptz, revoked_at timestamptz""",
    )
    ddl.tenant_table(
        "sandbox_names",
        f"""name text NOT NULL, {ddl.within("sandbox_names", "sandboxes", "sandbox_id")},
        PRIMARY KEY (sandbox_id, name)""",
        grant=ddl.APPEND_ONLY,
    )
    op.execute("""
        CREATE UNIQUE INDEX key_rings_own_key ON key_rings (agent_id) WHERE expires_at IS NULL;
        CREATE INDEX sandbox_keys_key_ring_id_idx ON sandbox_keys (key_ring_id);
        CREATE INDEX sandbox_names_name_idx ON sandbox_names (name);

        ALTER TABLE sandboxes ADD key_ring_id uuid, ADD rest interval,
            ADD left_working boolean NOT NULL DEFAULT false;
        CREATE UNIQUE INDEX sandboxes_open_on_ring_key ON sandboxes (key_ring_id)
            WHERE key_ring_id IS NOT NULL AND closed_at IS NULL;
        CREATE INDEX sandboxes_key_ring_id_closed_at_idx ON sandboxes (key_ring_id, closed_at)
            WHERE key_ring_id IS NOT NULL;

        ALTER TABLE runs ADD key_ring_id uuid, ADD stop_reason text;
        CREATE INDEX runs_key_ring_id_finished_at_idx ON runs (key_ring_id, finished_at)
            WHERE key_ring_id IS NOT NULL;
    """)


def _functions() -> None:
    op.execute("""
        -- A ring outlasts its expiry while a run uses it, and long enough after for a re-run.
        CREATE FUNCTION key_ring_works(ring uuid) RETURNS boolean LANGUAGE plpgsql AS $$
        BEGIN
            RETURN EXISTS (
                SELECT FROM key_rings k JOIN agents a ON a.id = k.agent_id
                WHERE k.id = ring AND k.released_at IS NULL AND (
                    (a.deleted_at IS NULL AND (k.expires_at <= clock_timestamp()) IS NOT TRUE)
                    OR EXISTS (SELECT FROM runs WHERE key_ring_id = ring AND finished_at IS NULL)
                    OR EXISTS (SELECT FROM runs WHERE key_ring_id = ring
                        AND finished_at > now() - interval '10 minutes')
                )
            );
        END $$;

        -- Whether no attempt may begin on the ring just now. A late call lengthens a rest, but only
        -- so far, or an agent that never stops would hold its runs up for ever.
        CREATE FUNCTION key_ring_waits(ring uuid) RETURNS boolean LANGUAGE plpgsql AS $$
        BEGIN
            RETURN EXISTS (SELECT FROM key_rings WHERE id = ring AND tested_until > now())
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

        -- The closed sandboxes whose agent could still send something: the latest one, and those
        -- that were left at work or have had a call since. Newest first.
        CREATE FUNCTION earlier_sandboxes(ring uuid, other_than uuid)
        RETURNS TABLE (id uuid, key_hash bytea, at_work boolean, latest boolean)
        LANGUAGE sql AS $$
            SELECT id, key_hash, at_work, place = 1 FROM (
                SELECT id, key_hash, left_working OR active_at > closed_at AS at_work,
                    row_number() OVER (ORDER BY closed_at DESC) AS place
                FROM sandboxes WHERE key_ring_id = ring AND id IS DISTINCT FROM other_than
                    AND closed_at > (SELECT coalesce(
                        (SELECT created_at FROM sandboxes WHERE id = other_than), now()
                    )) - interval '15 minutes'
            ) AS recent WHERE at_work OR place = 1 ORDER BY place
        $$;

        -- The sandboxes that a call on a fixed key may belong to, each with those of `wanted` that
        -- it holds. No row if the key does not work; otherwise at least the one of nulls.
        CREATE FUNCTION sandboxes_on_key(tenant uuid, hash bytea, wanted text[])
        RETURNS TABLE (key_hash bytea, is_open boolean, names text[]) LANGUAGE plpgsql AS $$
        #variable_conflict use_column
        DECLARE
            ring uuid;
        BEGIN
            PERFORM set_config('tillproof.organisation_id', tenant::text, true);
            -- First, so that a key cannot be used while it is being revoked as an unused one.
            UPDATE sandbox_keys SET last_used_at = now() WHERE key_hash = hash
                AND revoked_at IS NULL AND (last_used_at > now() - interval '1 minute') IS NOT TRUE;
            SELECT key_ring_id INTO ring FROM sandbox_keys
                WHERE key_hash = hash AND revoked_at IS NULL;
            IF ring IS NULL OR NOT key_ring_works(ring) THEN
                RETURN;
            END IF;
            RETURN QUERY SELECT NULL::bytea, false, '{}'::text[];
            RETURN QUERY SELECT key_hash, true, '{}'::text[] FROM sandboxes
                WHERE key_ring_id = ring AND closed_at IS NULL;
            IF NOT FOUND THEN
                RETURN QUERY SELECT key_hash, false, '{}'::text[]
                    FROM earlier_sandboxes(ring, NULL);
            END IF;
            RETURN QUERY
                SELECT s.key_hash, s.closed_at IS NULL, array_agg(n.name)
                FROM sandbox_names n JOIN sandboxes s ON s.id = n.sandbox_id
                WHERE n.name = ANY (wanted) AND s.key_ring_id = ring
                GROUP BY s.id ORDER BY s.created_at DESC;
        END $$;

        CREATE FUNCTION add_sandbox_names(tenant uuid, sandbox uuid, names text[]) RETURNS void
        LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM set_config('tillproof.organisation_id', tenant::text, true);
            INSERT INTO sandbox_names (organisation_id, sandbox_id, name)
                SELECT tenant, sandbox, unnest(names) ON CONFLICT DO NOTHING;
        END $$;
    """)


def _turns() -> None:
    """As in 0007, except that a run on a ring waits for it, and then has room for one attempt."""
    op.execute("""
        CREATE OR REPLACE VIEW cross_tenant.ready_runs AS
            WITH open_runs AS MATERIALIZED (
                SELECT id, organisation_id, agent_id, created_at, key_ring_id, stopping, (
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
                    organisation_running, agent_running,
                    agents.attempts_per_minute IS NOT NULL AS rate_limited,
                    CASE WHEN agents.attempts_per_minute IS NULL
                        THEN agents.concurrency - agent_running ELSE 1 END AS room,
                    -- Subqueries, not joins: looked up by key, and only for runs that could start.
                    coalesce(
                        (SELECT value FROM limit_overrides
                            WHERE organisation_id = loads.organisation_id AND name = 'concurrency'),
                        (SELECT concurrency FROM plans WHERE slug =
                            (SELECT plan_slug FROM organisations WHERE id = loads.organisation_id))
                    ) - organisation_running AS organisation_room,
                    key_ring_id
                FROM loads JOIN agents ON agents.id = agent_id
                WHERE agent_running < agents.concurrency
                    AND (agents.last_claimed_at + interval '1 minute' / agents.attempts_per_minute
                        > clock_timestamp()) IS NOT TRUE
                    AND EXISTS (SELECT FROM attempts WHERE run_id = loads.id AND status = 'queued')
                    -- With no sandbox to call, an attempt would only use up its restarts.
                    AND EXISTS (SELECT FROM live_web_processes)
                    -- A run that is stopping opens no sandbox.
                    AND CASE WHEN key_ring_id IS NULL OR stopping THEN true ELSE
                        NOT EXISTS (
                            SELECT FROM open_runs other
                            WHERE other.key_ring_id = loads.key_ring_id AND other.running > 0
                        ) AND NOT key_ring_waits(key_ring_id)
                    END
            )
            SELECT * FROM waiting WHERE organisation_room > 0;

        CREATE OR REPLACE FUNCTION cross_tenant.claimable_attempts() RETURNS integer
        LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            RETURN (
                SELECT coalesce(sum(claimable), 0) FROM (
                    SELECT least(organisation_room, sum(claimable)) AS claimable FROM (
                        SELECT organisation_id, organisation_room, least(
                            min(room),
                            count(DISTINCT key_ring_id) + coalesce(sum((
                                SELECT count(*) FROM (
                                    SELECT FROM attempts
                                    WHERE run_id = ready.id AND status = 'queued'
                                    LIMIT least(ready.room, ready.organisation_room)
                                ) AS queued
                            )) FILTER (WHERE key_ring_id IS NULL), 0)
                        ) AS claimable
                        FROM cross_tenant.ready_runs AS ready
                        GROUP BY organisation_id, organisation_room, agent_id
                    ) AS by_agent GROUP BY organisation_id, organisation_room
                ) AS by_organisation
            );
        END $$;
    """)
    # Replacing a function drops its settings.
    schema = op.get_bind().exec_driver_sql("SELECT quote_ident(current_schema())").scalar()
    op.execute(
        f"ALTER FUNCTION cross_tenant.claimable_attempts SET search_path = {schema}, pg_temp"
    )
