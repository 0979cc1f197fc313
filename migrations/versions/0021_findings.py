"""What people add to the report of a stress test."""

from tillproof.infra import ddl

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    ddl.tenant_table(
        "report_notes",
        f"""{ddl.within("report_notes", "runs", "run_id")}, PRIMARY KEY (run_id),
        mix text, monthly_conversations integer, reviewed_by text, reviewed_at timestamptz""",
    )
