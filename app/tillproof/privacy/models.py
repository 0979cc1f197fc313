from datetime import datetime

from sqlalchemy import PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, TenantRow


class RetentionPeriod(TenantRow):
    """Deleting goes by `days` alone, never by the plan, so no new plan acts unannounced."""

    __tablename__ = "retention_periods"
    __table_args__ = (PrimaryKeyConstraint("organisation_id"),)

    days: Mapped[int]
    # It outlasts a smaller plan, and applies again on a larger one.
    chosen_days: Mapped[int]
    # What the owners have been given notice of.
    shortens_to_days: Mapped[int | None]
    shortens_at: Mapped[datetime | None]


class KeyCheck(Base):
    """One sealed value, by which a process can tell that it was given the wrong key."""

    __tablename__ = "key_check"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    sealed: Mapped[bytes]
