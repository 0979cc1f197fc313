from datetime import datetime
from uuid import UUID

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.scenarios.cases import Shop
from tillproof.infra.tables import Document, Entity, TenantRow, belongs_to


class Permission(Entity):
    """Leave to attack one agent for a while, and the sign-off of one rulebook's answer keys."""

    __tablename__ = "permissions"
    __table_args__ = (belongs_to("agents", "agent_id"), Index(None, "agent_id"))

    agent_id: Mapped[UUID]
    environment: Mapped[str]
    contact: Mapped[str]
    starts_at: Mapped[datetime]
    ends_at: Mapped[datetime]
    attempts_per_minute: Mapped[int | None]
    rulebook_version: Mapped[int]
    signed_by: Mapped[str]
    withdrawn_at: Mapped[datetime | None]


class ShopFigures(TenantRow):
    """The figures that were last given for an agent."""

    __tablename__ = "shop_figures"
    __table_args__ = (belongs_to("agents", "agent_id"),)

    agent_id: Mapped[UUID] = mapped_column(primary_key=True)
    # The rulebook's at the time. The figures mean nothing in another.
    currency: Mapped[str]
    shop: Mapped[Shop] = mapped_column(Document(Shop))
