"""The staff log, and what the admin console may learn across organisations: ids and counts."""

from alembic import op

from tillproof.infra import ddl

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    ddl.shared_table(
        "staff_log",
        f"""{ddl.ENTITY}, actor text NOT NULL, action text NOT NULL, subject text NOT NULL,
        details text NOT NULL""",
        grant=ddl.APPEND_ONLY,
    )
    op.execute("CREATE INDEX ON staff_log (created_at)")
    ddl.cross_tenant_query(
        "find_organisations(words text, plan text, before uuid, most integer)",
        returns="SETOF uuid",
        query="""
            SELECT o.id FROM organisations o
            WHERE (plan IS NULL OR o.plan_slug = plan)
                AND (before IS NULL OR (o.created_at, o.id) < (
                    SELECT created_at, id FROM organisations WHERE id = before
                ))
                AND (words IS NULL OR o.id::text = lower(words)
                    OR strpos(lower(o.name), lower(words)) > 0 OR EXISTS (
                        SELECT FROM memberships m JOIN users u ON u.id = m.user_id
                        WHERE m.organisation_id = o.id AND strpos(u.email, lower(words)) > 0
                    ))
            ORDER BY o.created_at DESC, o.id DESC LIMIT most
        """,
    )
    ddl.cross_tenant_query(
        "organisations_by_plan()",
        returns="TABLE (plan_slug text, organisations bigint)",
        query="SELECT plan_slug, count(*) FROM organisations GROUP BY plan_slug",
    )
    ddl.cross_tenant_query(
        "queue_by_organisation()",
        returns="""TABLE (
            organisation_id uuid, runs bigint, queued bigint, running bigint, oldest timestamptz
        )""",
        query="""
            SELECT r.organisation_id, count(*), sum(q.queued)::bigint, sum((
                SELECT count(*) FROM attempts WHERE run_id = r.id AND status = 'running'
            ))::bigint, min(q.oldest)
            FROM runs r, LATERAL (
                SELECT count(*) AS queued, min(created_at) AS oldest FROM attempts
                WHERE run_id = r.id AND status = 'queued'
            ) q
            WHERE r.finished_at IS NULL GROUP BY r.organisation_id ORDER BY 3 DESC
        """,
    )
