"""Run by `tillproof migrate`, which supplies the owner's connection."""

from alembic import context
from sqlalchemy import text

from tillproof.schema import metadata

connection = context.config.attributes["connection"]
# A migration that waits for a lock makes every query wait behind it. Fail and try again instead.
connection.execute(text("SET LOCAL lock_timeout = '10s'"))
# Validating a new foreign key reads its table as the owner, under row-level security.
connection.execute(text("SET LOCAL tillproof.cross_tenant = 'on'"))
context.configure(connection=connection, target_metadata=metadata, compare_server_default=True)
with context.begin_transaction():
    context.run_migrations()
