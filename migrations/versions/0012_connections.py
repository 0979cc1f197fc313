"""An agent's protocol options, hooks and ways of being reached."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE agents ADD options text NOT NULL DEFAULT '{}',
            ADD hooks text NOT NULL DEFAULT '{}', ADD relay_only boolean NOT NULL DEFAULT false,
            ADD fixed_keys boolean NOT NULL DEFAULT false, ADD sealed_signing_secret bytea;
        ALTER TABLE runs ADD relayed boolean NOT NULL DEFAULT false;
    """)
