"""Give-backs and warnings on the meter, Stripe subscriptions, and a plan's concurrency."""

from alembic import op

from tillproof.infra import ddl

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    _meter()
    _stripe()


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
