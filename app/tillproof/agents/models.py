from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import JsonValue
from sqlalchemy import Index, PrimaryKeyConstraint, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.agents.hook_urls import HookUrls
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.tables import CreatedAt, Document, Entity, TenantRow, belongs_to

UNIQUE_NAME = "agents_name_key"
SAMPLE_SCHEME = "sample:"
"""Starts a sample agent's URL. No URL that a user gives can, since those must be HTTP."""


class Protocol(StrEnum):
    NATIVE = "native"
    JSON = "json"
    OPENAI = "openai"
    A2A = "a2a"
    PROMPT = "prompt"


class Agent(Entity):
    __tablename__ = "agents"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        Index(
            UNIQUE_NAME,
            "organisation_id",
            "name",
            unique=True,
            postgresql_where=text("deleted_at IS NULL"),
        ),
    )

    name: Mapped[str]
    url: Mapped[str]
    protocol: Mapped[Protocol]
    options: Mapped[dict[str, JsonValue]] = mapped_column(
        Document(dict[str, JsonValue]), server_default="{}"
    )
    hooks: Mapped[HookUrls] = mapped_column(Document(HookUrls), server_default="{}")
    relay_only: Mapped[bool] = mapped_column(server_default="false")
    fixed_keys: Mapped[bool] = mapped_column(server_default="false")
    connected_sandbox: Mapped[bool] = mapped_column(server_default="false")
    sealed_signing_secret: Mapped[bytes | None]
    timeout_seconds: Mapped[float]
    settle_seconds: Mapped[float]
    concurrency: Mapped[int]
    attempts_per_minute: Mapped[int | None]
    has_handover: Mapped[bool]
    handover_phrase: Mapped[str | None]
    sealed_headers: Mapped[bytes | None]
    header_names: Mapped[list[str]] = mapped_column(Document(list[str]))
    rulebook_version: Mapped[int]
    rulebook_confirmed: Mapped[bool] = mapped_column(server_default="true")
    # When a connection test passed, unless one has failed or the endpoint has changed since.
    connected_at: Mapped[datetime | None]
    # Kept by the dispatcher, to hold the agent to its rate.
    last_claimed_at: Mapped[datetime | None]
    # A deleted agent keeps its row, so that its runs keep their agent.
    deleted_at: Mapped[datetime | None]

    @property
    def sample(self) -> bool:
        return self.url.startswith(SAMPLE_SCHEME)

    @property
    def signed(self) -> bool:
        return self.sealed_signing_secret is not None


class RulebookVersion(TenantRow):
    __tablename__ = "rulebook_versions"
    __table_args__ = (PrimaryKeyConstraint("agent_id", "version"), belongs_to("agents", "agent_id"))

    agent_id: Mapped[UUID]
    version: Mapped[int]
    rules: Mapped[Rulebook] = mapped_column(Document(Rulebook))
    created_at: Mapped[CreatedAt]
