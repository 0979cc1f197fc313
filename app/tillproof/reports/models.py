from datetime import UTC, datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Entity, belongs_to


class LinkStatus(StrEnum):
    ACTIVE = "active"
    EXPIRED = "expired"
    REVOKED = "revoked"


class ShareLink(Entity):
    """Lets anyone who has its token read one run."""

    __tablename__ = "share_links"
    __table_args__ = (belongs_to("runs", "run_id"), Index(None, "run_id", "created_at", "id"))

    run_id: Mapped[UUID]
    token_hash: Mapped[bytes] = mapped_column(unique=True)
    last_four: Mapped[str]
    name: Mapped[str | None]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]

    @property
    def status(self) -> LinkStatus:
        if self.revoked_at:
            return LinkStatus.REVOKED
        expired = self.expires_at and self.expires_at <= datetime.now(UTC)
        return LinkStatus.EXPIRED if expired else LinkStatus.ACTIVE
