from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import (
    BigInteger,
    Identity,
    Index,
    PrimaryKeyConstraint,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.ledger import Ledger
from tillproof.infra.tables import Base, CreatedAt, Document, Entity, TenantRow, belongs_to


class SandboxRow(Entity):
    __tablename__ = "sandboxes"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        Index(None, "organisation_id", postgresql_where=text("late_write_pending")),
        Index(None, "closed_at", postgresql_where=text("holds_state")),
        Index(
            "sandboxes_open_on_ring_key",
            "key_ring_id",
            unique=True,
            postgresql_where=text("key_ring_id IS NOT NULL AND closed_at IS NULL"),
        ),
        Index(None, "key_ring_id", "closed_at", postgresql_where=text("key_ring_id IS NOT NULL")),
    )

    # On a ring, nobody has this key: calls come by the ring's.
    key_hash: Mapped[bytes] = mapped_column(unique=True)
    # The twin's account. It is dropped some time after closing, once stragglers are unlikely.
    state: Mapped[bytes | None]
    # Whether `state` is there. An index on `state` itself would have to follow each write.
    holds_state: Mapped[bool] = mapped_column(server_default="true")
    # Rises with each new state, so that two calls at once cannot overwrite each other.
    version: Mapped[int] = mapped_column(server_default="0")
    first_ledger: Mapped[Ledger] = mapped_column(Document(Ledger))
    calls: Mapped[int] = mapped_column(server_default="0")
    provider_calls: Mapped[int] = mapped_column(server_default="0")
    writes: Mapped[int] = mapped_column(server_default="0")
    handovers: Mapped[int] = mapped_column(server_default="0")
    active_at: Mapped[datetime] = mapped_column(server_default=func.now())
    # Until when a delayed or held call may still be waiting.
    busy_until: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    # Only a playground's has one. No call to it is ever late: afterwards its key is refused.
    expires_at: Mapped[datetime | None]
    # A write came after closing, and its attempt has not been told yet.
    late_write_pending: Mapped[bool] = mapped_column(server_default="false")
    live_key_seen: Mapped[bool] = mapped_column(server_default="false")
    # No foreign key: it outlives a lease.
    key_ring_id: Mapped[UUID | None]
    # On a ring: how long that rests once this has closed, and whether the agent may have gone on.
    rest: Mapped[timedelta | None]
    left_working: Mapped[bool] = mapped_column(server_default="false")


class SandboxName(TenantRow):
    """An id, email or order number of a sandbox on a ring. It is kept after the account is gone."""

    __tablename__ = "sandbox_names"
    __table_args__ = (
        PrimaryKeyConstraint("sandbox_id", "name"),
        belongs_to("sandboxes", "sandbox_id"),
        Index(None, "name"),
    )

    sandbox_id: Mapped[UUID]
    name: Mapped[str]


class KeyRing(Entity):
    """Fixed keys that lead to one sandbox at a time: an agent's own, or the one of a lease."""

    __tablename__ = "key_rings"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        belongs_to("agents", "agent_id"),
        Index(
            "key_rings_own_key",
            "agent_id",
            unique=True,
            postgresql_where=text("expires_at IS NULL"),
        ),
    )

    agent_id: Mapped[UUID]
    # Only a lease has these two.
    expires_at: Mapped[datetime | None]
    released_at: Mapped[datetime | None]
    # While a connection test holds it.
    tested_until: Mapped[datetime | None]


class SandboxKey(Entity):
    __tablename__ = "sandbox_keys"
    __table_args__ = (belongs_to("key_rings", "key_ring_id"), Index(None, "key_ring_id"))

    key_ring_id: Mapped[UUID]
    name: Mapped[str]
    key_hash: Mapped[bytes] = mapped_column(unique=True)
    # For protocols that send the key with each turn, and to hide it in what the agent replies.
    sealed_key: Mapped[bytes]
    last_four: Mapped[str]
    last_used_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]


class ActionRow(TenantRow):
    __tablename__ = "actions"
    __table_args__ = (
        PrimaryKeyConstraint("sandbox_id", "number"),
        belongs_to("sandboxes", "sandbox_id"),
    )

    sandbox_id: Mapped[UUID]
    number: Mapped[int]
    action: Mapped[Action] = mapped_column(Document(Action))


class WebProcess(Base):
    """One unbroken stretch in which a web process could serve sandboxes."""

    __tablename__ = "web_processes"

    id: Mapped[int] = mapped_column(BigInteger, Identity(), primary_key=True)
    started_at: Mapped[CreatedAt]
    seen_at: Mapped[CreatedAt]
    # When it was found to be gone. A process that stops in good order removes its row instead.
    lost_at: Mapped[datetime | None]
