"""Migrates the database that this process is pointed at."""

from alembic.util import CommandError

from tillproof.infra import migrations
from tillproof.infra.errors import Misconfigured


def migrate() -> None:
    try:
        migrations.migrate()
    except CommandError as error:
        raise Misconfigured(
            f"Could not migrate: {error}. The database may come from another version of Tillproof."
        ) from None
