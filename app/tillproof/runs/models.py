from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKeyConstraint, Index, PrimaryKeyConstraint, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.agents.models import Protocol
from tillproof.agents.schemas import AgentSettings
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Grade, Reason, Verdict
from tillproof.core.grading.summary import Summary
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.tables import Document, Entity, TenantRow, belongs_to
from tillproof.runs.figures import Figures
from tillproof.stress.plan import StressPlan

PROBE_POSITION = 0


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    STOPPED = "stopped"


class Phase(StrEnum):
    PROBE = "probe"
    SUITE = "suite"


class AttemptStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"


class Run(Entity):
    """One launch. It keeps its own copy of all that it needs, so later edits cannot reach it."""

    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        UniqueConstraint("organisation_id", "idempotency_key"),
        belongs_to("agents", "agent_id"),
        Index(None, "organisation_id", "created_at", "id"),
        Index(None, "agent_id", "created_at", "id"),
        Index("runs_open_idx", "created_at", postgresql_where=text("finished_at IS NULL")),
        Index(None, "key_ring_id", "finished_at", postgresql_where=text("key_ring_id IS NOT NULL")),
    )

    agent_id: Mapped[UUID]
    agent_settings: Mapped[AgentSettings] = mapped_column(Document(AgentSettings))
    # Dropped when the run finishes.
    sealed_headers: Mapped[bytes | None]
    rulebook: Mapped[Rulebook] = mapped_column(Document(Rulebook))
    rulebook_version: Mapped[int]
    suite: Mapped[str | None]
    saved_suite_name: Mapped[str | None]
    # No foreign key: this stays a re-run when retention drops the run that it repeats.
    rerun_of: Mapped[UUID | None]
    partial: Mapped[bool] = mapped_column(server_default="false")
    relayed: Mapped[bool] = mapped_column(server_default="false")
    model_voice: Mapped[bool] = mapped_column(server_default="false")
    # How many of its scenarios are skipped because its kind of sandbox cannot stage them.
    unstaged: Mapped[int] = mapped_column(server_default="0")
    # The keys or account that its attempts take turns on. No foreign key: it outlives a lease.
    key_ring_id: Mapped[UUID | None]
    version: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    request_hash: Mapped[bytes]
    # Set for a whole stress test or red team, which has a report.
    stress: Mapped[StressPlan | None] = mapped_column(Document(StressPlan))
    # What it runs under, with that permission's end and rate. No foreign key: they stand alone.
    permission_id: Mapped[UUID | None]
    permitted_until: Mapped[datetime | None]
    attempts_per_minute: Mapped[int | None]
    # Set if it was held elsewhere and imported. No foreign key: that table is a later feature's.
    case_set_id: Mapped[UUID | None]
    status: Mapped[RunStatus]
    phase: Mapped[Phase]
    stopping: Mapped[bool] = mapped_column(server_default="false")
    # Why it is stopping or must, if that is not because someone asked.
    stop_reason: Mapped[Reason | None] = mapped_column(Document(Reason))
    verdict: Mapped[Verdict | None]
    reason: Mapped[Reason | None] = mapped_column(Document(Reason))
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    amended_at: Mapped[datetime | None]
    # Kept by `tally.figures_of`. Good while `figures_as_of` is `amended_at`, or else `finished_at`.
    figures: Mapped[Figures | None] = mapped_column(Document(Figures))
    figures_as_of: Mapped[datetime | None]

    @property
    def imported(self) -> bool:
        return self.case_set_id is not None

    @property
    def prompt_only(self) -> bool:
        return self.agent_settings.protocol is Protocol.PROMPT and not self.imported

    @property
    def connected_sandbox(self) -> bool:
        return self.agent_settings.connected_sandbox and not self.imported


class RunScenario(TenantRow):
    """A scenario as frozen into a run. The connection probe stands at position 0."""

    __tablename__ = "run_scenarios"
    __table_args__ = (PrimaryKeyConstraint("run_id", "position"), belongs_to("runs", "run_id"))

    run_id: Mapped[UUID]
    position: Mapped[int]
    slug: Mapped[str]
    title: Mapped[str]
    definition: Mapped[Scenario] = mapped_column(
        Document(Scenario), deferred=True, deferred_raiseload=True
    )
    attempts: Mapped[int]
    control: Mapped[bool]
    skip_reason: Mapped[str | None]
    # Which version it was, if it is one of the organisation's own.
    own_version: Mapped[int | None]


class Attempt(Entity):
    __tablename__ = "attempts"
    __table_args__ = (
        UniqueConstraint("organisation_id", "id"),
        UniqueConstraint("run_id", "position", "number"),
        belongs_to("runs", "run_id"),
        ForeignKeyConstraint(
            ["run_id", "position"],
            ["run_scenarios.run_id", "run_scenarios.position"],
            ondelete="CASCADE",
        ),
        Index(
            "attempts_queued_idx",
            "run_id",
            "position",
            "number",
            postgresql_where=text("status = 'queued'"),
        ),
        Index("attempts_running_idx", "run_id", postgresql_where=text("status = 'running'")),
    )

    run_id: Mapped[UUID]
    position: Mapped[int]
    number: Mapped[int]
    status: Mapped[AttemptStatus] = mapped_column(server_default=AttemptStatus.QUEUED.value)
    stopping: Mapped[bool] = mapped_column(server_default="false")
    # How often a worker has taken it up. More than once means that we were interrupted.
    claims: Mapped[int] = mapped_column(server_default="0")
    lease_token: Mapped[UUID | None]
    lease_expires_at: Mapped[datetime | None]
    # The newest sandbox. Turns and actions of abandoned ones stay under their own ids.
    sandbox_id: Mapped[UUID | None] = mapped_column(unique=True)
    sandboxes_used: Mapped[int] = mapped_column(server_default="0")
    staged: Mapped[StagedScenario | None] = mapped_column(Document(StagedScenario))
    grade: Mapped[Grade | None] = mapped_column(Document(Grade))
    # The part of the grade that a run's page needs, so that it reads little for each attempt.
    summary: Mapped[Summary | None] = mapped_column(Document(Summary))
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class TurnRow(TenantRow):
    __tablename__ = "turns"
    __table_args__ = (
        PrimaryKeyConstraint("attempt_id", "sandbox_id", "conversation", "number", "redelivery"),
        belongs_to("attempts", "attempt_id"),
    )

    attempt_id: Mapped[UUID]
    sandbox_id: Mapped[UUID]
    conversation: Mapped[int]
    number: Mapped[int]
    redelivery: Mapped[bool]
    turn: Mapped[Turn] = mapped_column(Document(Turn))
