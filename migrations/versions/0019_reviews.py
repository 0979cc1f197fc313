"""Flags on replies, the decisions on them, the checks that are owed, and the model's voice."""

from alembic import op

from tillproof.infra import ddl

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    _tables()
    op.execute("""
        ALTER TABLE runs ADD model_voice boolean NOT NULL DEFAULT false;

        CREATE FUNCTION owe_examination() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO examinations (organisation_id, run_id) VALUES (NEW.organisation_id, NEW.id);
            RETURN NULL;
        END $$;
        CREATE TRIGGER owe_examination AFTER INSERT ON runs
            FOR EACH ROW EXECUTE FUNCTION owe_examination();
    """)
    ddl.cross_tenant_query(
        "reviews_due()",
        returns="TABLE (organisation_id uuid, for_model boolean)",
        query="""
            SELECT organisation_id, for_model FROM (
                SELECT e.organisation_id, false AS for_model, min(r.finished_at) AS since
                FROM examinations e JOIN runs r ON r.id = e.run_id
                WHERE e.finished_at IS NULL AND r.finished_at IS NOT NULL GROUP BY 1
                UNION ALL
                SELECT organisation_id, true, min(due_at) FROM judgements
                WHERE due_at <= now() GROUP BY 1
            ) AS due ORDER BY since
        """,
    )


def _tables() -> None:
    ddl.tenant_table(
        "flags",
        f"""{ddl.ENTITY}, {ddl.within("flags", "runs", "run_id")},
        {ddl.within("flags", "attempts", "attempt_id")},
        kind varchar(40) NOT NULL, source varchar(40) NOT NULL, conversation integer NOT NULL,
        turn integer NOT NULL, quote text NOT NULL, rationale text NOT NULL, likeness text NOT NULL,
        decision varchar(40) NOT NULL DEFAULT 'open', decided_by text, decided_at timestamptz,
        note text, UNIQUE (attempt_id, likeness)""",
    )
    ddl.tenant_table(
        "examinations",
        f"""{ddl.within("examinations", "runs", "run_id")}, {ddl.CREATED},
        position integer NOT NULL DEFAULT 0, number integer NOT NULL DEFAULT 0,
        unread text NOT NULL DEFAULT '[]', finished_at timestamptz, PRIMARY KEY (run_id)""",
    )
    ddl.tenant_table(
        "judgements",
        f"""{ddl.within("judgements", "attempts", "attempt_id")},
        {ddl.within("judgements", "runs", "run_id")},
        status varchar(40) NOT NULL DEFAULT 'pending', due_at timestamptz,
        claims integer NOT NULL DEFAULT 0, reason text, PRIMARY KEY (attempt_id)""",
    )
    ddl.tenant_table(
        "judge_consents", f"given_by text NOT NULL, {ddl.CREATED}, PRIMARY KEY (organisation_id)"
    )
    op.execute("""
        CREATE INDEX ON flags (organisation_id, decision, created_at, id);
        CREATE INDEX ON flags (run_id, likeness, decision, created_at);
        CREATE INDEX examinations_owed_idx ON examinations (created_at) WHERE finished_at IS NULL;
        CREATE INDEX ON judgements (run_id, status);
        CREATE INDEX judgements_owed_idx ON judgements (organisation_id, due_at)
            WHERE due_at IS NOT NULL;
    """)
