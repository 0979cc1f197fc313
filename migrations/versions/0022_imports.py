"""Cases that were handed out, and runs that were held elsewhere."""

from alembic import op

from tillproof.infra import ddl

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    ddl.tenant_table(
        "case_sets",
        f"""{ddl.ENTITY}, {ddl.within("case_sets", "agents", "agent_id")},
        source text NOT NULL, plan text NOT NULL, rulebook text NOT NULL,
        rulebook_version integer NOT NULL, today date NOT NULL, size integer NOT NULL,
        content text NOT NULL, UNIQUE (agent_id, source)""",
    )
    op.execute("ALTER TABLE runs ADD case_set_id uuid")
