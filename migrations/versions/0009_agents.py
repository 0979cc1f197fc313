"""Whether an agent's rulebook has been confirmed, and its connection tested."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    # Agents that were registered without the question being put count as confirmed.
    op.execute("ALTER TABLE agents ADD rulebook_confirmed boolean NOT NULL DEFAULT true")
    op.execute("ALTER TABLE agents ADD connected_at timestamptz")
