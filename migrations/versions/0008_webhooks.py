"""Webhook endpoints, their outbox, and the log of every try."""

from alembic import op

from tillproof.infra import ddl

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    _tables()
    ddl.cross_tenant_query(
        "webhooks_due()",
        returns="TABLE (organisation_id uuid, id uuid, slow boolean)",
        query="""
            SELECT w.organisation_id, w.id, w.slow
            FROM webhooks w JOIN (
                SELECT webhook_id, min(due_at) AS due_at FROM webhook_deliveries
                WHERE due_at <= now() GROUP BY webhook_id
            ) AS due ON due.webhook_id = w.id
            WHERE (greatest(w.lease_expires_at, w.paused_until) > now()) IS NOT TRUE
            ORDER BY greatest(due.due_at, w.last_tried_at)
        """,
    )
    ddl.cross_tenant_query(
        "organisations_with_old_deliveries(kept_for interval)",
        returns="SETOF uuid",
        query="""
            SELECT DISTINCT organisation_id FROM webhook_deliveries
            WHERE created_at < now() - kept_for
        """,
    )


def _tables() -> None:
    ddl.tenant_table(
        "webhooks",
        f"""{ddl.ENTITY}, sealed_url bytea NOT NULL, abridged_url text NOT NULL, description text,
        events text, format varchar(40) NOT NULL, sealed_secrets bytea NOT NULL,
        old_secret_expires_at timestamptz, disabled_reason varchar(40), failing_since timestamptz,
        last_tried_at timestamptz, slow boolean NOT NULL DEFAULT false, paused_until timestamptz,
        lease_token uuid, lease_expires_at timestamptz, UNIQUE (organisation_id, id)""",
    )
    ddl.tenant_table(
        "webhook_deliveries",
        f"""{ddl.ENTITY}, {ddl.within("webhook_deliveries", "webhooks", "webhook_id")},
        type varchar(40) NOT NULL, event text NOT NULL, summary text NOT NULL,
        payload text NOT NULL, status varchar(40) NOT NULL DEFAULT 'pending', due_at timestamptz,
        failures integer NOT NULL DEFAULT 0, failing_since timestamptz,
        UNIQUE (organisation_id, id)""",
    )
    ddl.tenant_table(
        "webhook_tries",
        f"""{ddl.ENTITY}, {ddl.within("webhook_tries", "webhook_deliveries", "delivery_id")},
        response_status integer, duration_ms integer NOT NULL, excerpt text, error text""",
    )
    op.execute("""
        CREATE INDEX ON webhook_deliveries (webhook_id, created_at, id);
        CREATE INDEX ON webhook_deliveries (created_at);
        CREATE INDEX webhook_deliveries_due_idx ON webhook_deliveries (due_at)
            WHERE due_at IS NOT NULL;
        CREATE INDEX ON webhook_tries (delivery_id, created_at);
    """)
