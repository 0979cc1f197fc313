from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.accounts.models import Role
from tillproof.infra.tables import Entity


class Invitation(Entity):
    """Removed once it is accepted or withdrawn. An expired one stays, to be sent again."""

    __tablename__ = "invitations"
    __table_args__ = (UniqueConstraint("organisation_id", "email"),)

    email: Mapped[str]
    role: Mapped[Role]
    token_hash: Mapped[bytes] = mapped_column(unique=True)
    inviter_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]

    @property
    def expired(self) -> bool:
        return self.expires_at <= datetime.now(UTC)
