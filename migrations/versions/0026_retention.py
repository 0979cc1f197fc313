"""How long an organisation's results are kept."""

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    pass
