from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, CreatedAt, Document, Id


class StaffLogEntry(Base):
    """A change that staff should know of. It outlives the organisation that it may be about."""

    __tablename__ = "staff_log"
    __table_args__ = (Index(None, "created_at"),)

    id: Mapped[Id]
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[dict[str, str]] = mapped_column(Document(dict[str, str]))
    created_at: Mapped[CreatedAt]
