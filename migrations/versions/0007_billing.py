"""Give-backs and warnings on the meter, Stripe subscriptions, and a plan's concurrency."""

from alembic import op

from tillproof.infra import ddl

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    _meter()
    _stripe()
    _concurrency()


def _meter() -> None:
    # The previous release names neither new column, and still cannot count a run twice.
    op.execute("""
        ALTER TABLE usage_entries ADD reason varchar(40) NOT NULL DEFAULT 'launched',
            ADD launched_at timestamptz,
            ADD UNIQUE (run_id, runs), DROP CONSTRAINT usage_entries_run_id_key
    """)
    ddl.tenant_table(
        "usage_warnings",
        """month timestamptz NOT NULL, run_limit integer NOT NULL, percent integer NOT NULL,
        PRIMARY KEY (organisation_id, month, run_limit, percent)""",
        grant=ddl.APPEND_ONLY,
    )


def _stripe() -> None:
    ddl.tenant_table(
        "billing_accounts",
        """customer_id text NOT NULL UNIQUE, subscription_id text,
        standing varchar(40) NOT NULL DEFAULT 'none',
        plan_slug text CONSTRAINT billing_accounts_plans_fkey REFERENCES plans,
        renews_at timestamptz, ends_at timestamptz, fetches_begun integer NOT NULL DEFAULT 0,
        fetch_applied integer NOT NULL DEFAULT 0, PRIMARY KEY (organisation_id)""",
    )
    ddl.tenant_table(
        "stripe_events",
        f"id text PRIMARY KEY, type text NOT NULL, {ddl.CREATED}",
        grant=ddl.APPEND_ONLY,
    )
    ddl.cross_tenant_query(
        "organisation_billed_as(customer text)",
        returns="SETOF uuid",
        query="SELECT organisation_id FROM billing_accounts WHERE customer_id = customer",
    )


def _concurrency() -> None:
    """As in 0003, with the organisation's room beside the agent's."""
    op.execute("""
        CREATE OR REPLACE VIEW cross_tenant.ready_runs AS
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
            ), waiting AS MATERIALIZED (
                SELECT loads.*, agents.attempts_per_minute IS NOT NULL AS rate_limited,
                    CASE WHEN agents.attempts_per_minute IS NULL
                        THEN agents.concurrency - agent_running ELSE 1 END AS room,
                    -- Subqueries, not joins: looked up by key, and only for runs that could start.
                    coalesce(
                        (SELECT value FROM limit_overrides
                            WHERE organisation_id = loads.organisation_id AND name = 'concurrency'),
                        (SELECT concurrency FROM plans WHERE slug =
                            (SELECT plan_slug FROM organisations WHERE id = loads.organisation_id))
                    ) - organisation_running AS organisation_room
                FROM loads JOIN agents ON agents.id = agent_id
                WHERE agent_running < agents.concurrency
                    AND (agents.last_claimed_at + interval '1 minute' / agents.attempts_per_minute
                        > clock_timestamp()) IS NOT TRUE
                    AND EXISTS (SELECT FROM attempts WHERE run_id = loads.id AND status = 'queued')
                    -- With no sandbox to call, an attempt would only use up its restarts.
                    AND EXISTS (SELECT FROM live_web_processes)
            )
            SELECT * FROM waiting WHERE organisation_room > 0;

        CREATE OR REPLACE FUNCTION cross_tenant.claimable_attempts() RETURNS integer
        LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            RETURN (
                SELECT coalesce(sum(claimable), 0) FROM (
                    SELECT least(organisation_room, sum(claimable)) AS claimable FROM (
                        SELECT organisation_id, organisation_room, least(min(room), sum((
                            SELECT count(*) FROM (
                                SELECT FROM attempts WHERE run_id = ready.id AND status = 'queued'
                                LIMIT least(ready.room, ready.organisation_room)
                            ) AS queued
                        ))) AS claimable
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
