from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, Index, PrimaryKeyConstraint, UniqueConstraint, func
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Base, CreatedAt, Document, Entity, Id, TenantRow


class Organisation(Base):
    __tablename__ = "organisations"

    id: Mapped[Id]
    name: Mapped[str]
    plan_slug: Mapped[str] = mapped_column(ForeignKey("plans.slug"))
    suspended_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]


class User(Base):
    """A person, who may belong to several organisations and so is owned by none."""

    __tablename__ = "users"

    id: Mapped[Id]
    email: Mapped[str] = mapped_column(unique=True)
    is_staff: Mapped[bool] = mapped_column(server_default="false")
    password_hash: Mapped[str | None]
    last_organisation_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("organisations.id", ondelete="SET NULL")
    )
    organisations_founded: Mapped[int] = mapped_column(server_default="0")
    created_at: Mapped[CreatedAt]


class Role(StrEnum):
    OWNER = "owner"
    MEMBER = "member"
    VIEWER = "viewer"


class Scope(StrEnum):
    """Something that a role or an API key may do."""

    READ = "read"
    RUN = "run"
    CONFIGURE = "configure"
    ADMINISTER = "administer"


class Membership(TenantRow):
    __tablename__ = "memberships"
    __table_args__ = (PrimaryKeyConstraint("organisation_id", "user_id"), Index(None, "user_id"))

    user_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    role: Mapped[Role]
    created_at: Mapped[CreatedAt]


class ApiKey(Entity):
    __tablename__ = "api_keys"

    key_hash: Mapped[bytes] = mapped_column(unique=True)
    last_four: Mapped[str]
    name: Mapped[str] = mapped_column(server_default="First key")
    scopes: Mapped[list[Scope]] = mapped_column(
        Document(list[Scope]), server_default='["read","run","configure"]'
    )
    creator_id: Mapped[UUID | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    last_used_at: Mapped[datetime | None]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]


class AuditEntry(Entity):
    """Who changed what. The runtime role can add entries, but not change or remove them."""

    __tablename__ = "audit_entries"
    __table_args__ = (Index(None, "organisation_id", "created_at", "id"),)

    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[dict[str, str]] = mapped_column(Document(dict[str, str]))


class PersonalToken(Base):
    """A secret that stands for a person, and opens one of their organisations."""

    __abstract__ = True

    token_hash: Mapped[bytes] = mapped_column(primary_key=True)
    user_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    opens_organisation_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("organisations.id", ondelete="SET NULL")
    )
    expires_at: Mapped[datetime]
    created_at: Mapped[CreatedAt]


class SignInLink(PersonalToken):
    __tablename__ = "sign_in_links"


class BrowserSession(PersonalToken):
    __tablename__ = "browser_sessions"

    id: Mapped[UUID] = mapped_column(unique=True, server_default=func.gen_random_uuid())
    user_agent: Mapped[str] = mapped_column(server_default="")
    address: Mapped[str] = mapped_column(server_default="")
    last_seen_at: Mapped[datetime] = mapped_column(server_default=func.now())


class PasswordReset(Base):
    __tablename__ = "password_resets"

    token_hash: Mapped[bytes] = mapped_column(primary_key=True)
    user_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]
    created_at: Mapped[CreatedAt]


class PendingSignUp(Base):
    """What someone typed to sign up. It is no account until the address is confirmed."""

    __tablename__ = "pending_sign_ups"

    token_hash: Mapped[bytes] = mapped_column(primary_key=True)
    browser_hash: Mapped[bytes] = mapped_column(index=True)
    email: Mapped[str] = mapped_column(index=True)
    password_hash: Mapped[str]
    organisation_name: Mapped[str]
    expires_at: Mapped[datetime]
    created_at: Mapped[CreatedAt]


class Identity(Base):
    """A person, as an OpenID provider knows them."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("issuer", "subject"), UniqueConstraint("user_id", "issuer"))

    id: Mapped[Id]
    user_id: Mapped[UUID] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    issuer: Mapped[str]
    subject: Mapped[str]
    created_at: Mapped[CreatedAt]
