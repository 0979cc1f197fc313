"""What keeps one organisation from holding up another."""

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    pass
