"""Compresses what each attempt stores with lz4, which takes a fraction of the default's time."""

from alembic import op

revision = "0028"
down_revision = "0027"

_HAS_LZ4 = "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'"


def upgrade() -> None:
    if op.get_bind().exec_driver_sql(_HAS_LZ4).scalar():
        op.execute("""
            ALTER TABLE attempts ALTER staged SET COMPRESSION lz4, ALTER grade SET COMPRESSION lz4;
            ALTER TABLE sandboxes ALTER first_ledger SET COMPRESSION lz4;
            ALTER TABLE actions ALTER action SET COMPRESSION lz4;
        """)
