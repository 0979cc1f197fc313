"""Saved suites, re-runs, and each run's figures for the history."""

from alembic import op

from tillproof.infra import ddl

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    ddl.tenant_table(
        "suites",
        f"""{ddl.ENTITY}, slug text NOT NULL, name text NOT NULL, scenarios text NOT NULL,
        UNIQUE (organisation_id, slug), UNIQUE (organisation_id, name)""",
    )
    op.execute("""
        ALTER TABLE runs ADD saved_suite_name text, ADD rerun_of uuid,
            ADD partial boolean NOT NULL DEFAULT false, ADD figures text,
            ADD figures_as_of timestamptz
    """)
