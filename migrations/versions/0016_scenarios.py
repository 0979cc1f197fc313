"""An organisation's own scenarios."""

from alembic import op

from tillproof.infra import ddl

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    ddl.tenant_table(
        "scenarios",
        f"""{ddl.ENTITY}, slug text NOT NULL, agent_id uuid, origin varchar(40) NOT NULL, note text,
        version integer NOT NULL, approved_version integer, archived_at timestamptz,
        UNIQUE (organisation_id, id), UNIQUE (organisation_id, slug),
        CONSTRAINT scenarios_agents_fkey FOREIGN KEY (organisation_id, agent_id)
            REFERENCES agents (organisation_id, id) ON DELETE CASCADE""",
    )
    ddl.tenant_table(
        "scenario_versions",
        f"""{ddl.within("scenario_versions", "scenarios", "scenario_id")},
        version integer NOT NULL, {ddl.CREATED}, definition text NOT NULL, source text,
        saved_by text NOT NULL, approved_by text, approved_at timestamptz,
        PRIMARY KEY (scenario_id, version)""",
    )
    op.execute("ALTER TABLE run_scenarios ADD own_version integer")
