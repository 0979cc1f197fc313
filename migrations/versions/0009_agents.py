"""Whether anyone has confirmed an agent's rulebook."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    # Agents that were registered without the question being put count as confirmed.
    op.execute("ALTER TABLE agents ADD rulebook_confirmed boolean NOT NULL DEFAULT true")
