"""What people add to the report of a stress test."""

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    pass
