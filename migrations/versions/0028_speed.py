"""Indexes and functions for large amounts of data."""

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    pass
