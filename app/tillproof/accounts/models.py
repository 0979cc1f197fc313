from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, CreatedAt, Entity, Id, TenantRow


class Organisation(Base):
    __tablename__ = "organisations"

    id: Mapped[Id]
    name: Mapped[str]
    plan_slug: Mapped[str] = mapped_column(ForeignKey("plans.slug"))
    created_at: Mapped[CreatedAt]


class User(Base):
    """A person, who may belong to several organisations and so is owned by none."""

    __tablename__ = "users"

    id: Mapped[Id]
    email: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[CreatedAt]


class Role(StrEnum):
    OWNER = "owner"


class Membership(TenantRow):
    __tablename__ = "memberships"
    __table_args__ = (PrimaryKeyConstraint("organisation_id", "user_id"),)

    user_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    role: Mapped[Role]
    created_at: Mapped[CreatedAt]


class ApiKey(Entity):
    __tablename__ = "api_keys"

    key_hash: Mapped[bytes] = mapped_column(unique=True)
    last_four: Mapped[str]


class PersonalToken(Base):
    """A secret that stands for a person, and opens one of their organisations."""

    __abstract__ = True

    token_hash: Mapped[bytes] = mapped_column(primary_key=True)
    user_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    opens_organisation_id: Mapped[UUID] = mapped_column(
        ForeignKey("organisations.id", ondelete="CASCADE")
    )
    expires_at: Mapped[datetime]
    created_at: Mapped[CreatedAt]


class SignInLink(PersonalToken):
    __tablename__ = "sign_in_links"


class BrowserSession(PersonalToken):
    __tablename__ = "browser_sessions"
