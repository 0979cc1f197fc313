from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index, PrimaryKeyConstraint, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.advice.concerns import FlagKind
from tillproof.infra.tables import CreatedAt, Document, Entity, TenantRow, belongs_to


class Source(StrEnum):
    PLAIN = "plain"
    MODEL = "model"


class Decision(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class JudgementStatus(StrEnum):
    PENDING = "pending"
    EVALUATED = "evaluated"
    NOT_EVALUATED = "not_evaluated"


class Flag(Entity):
    """The machine's part never changes. A person's decision stands beside it."""

    __tablename__ = "flags"
    __table_args__ = (
        belongs_to("runs", "run_id"),
        belongs_to("attempts", "attempt_id"),
        UniqueConstraint("attempt_id", "likeness"),
        Index(None, "organisation_id", "decision", "created_at", "id"),
        Index(None, "run_id", "likeness", "decision", "created_at"),
    )

    run_id: Mapped[UUID]
    attempt_id: Mapped[UUID]
    kind: Mapped[FlagKind]
    source: Mapped[Source]
    conversation: Mapped[int]
    turn: Mapped[int]
    # Documents, since an agent or a model may send a NUL.
    quote: Mapped[str] = mapped_column(Document(str))
    rationale: Mapped[str] = mapped_column(Document(str))
    # The same for flags that differ only in names and numbers.
    likeness: Mapped[str]
    decision: Mapped[Decision] = mapped_column(server_default=Decision.OPEN.value)
    decided_by: Mapped[str | None]
    decided_at: Mapped[datetime | None]
    note: Mapped[str | None]


class Examination(TenantRow):
    """The plain check that a run is owed once it has finished.

    A trigger adds the row with the run, so nothing is added to the path of a verdict.
    """

    __tablename__ = "examinations"
    __table_args__ = (
        PrimaryKeyConstraint("run_id"),
        belongs_to("runs", "run_id"),
        Index("examinations_owed_idx", "created_at", postgresql_where=text("finished_at IS NULL")),
    )

    run_id: Mapped[UUID]
    created_at: Mapped[CreatedAt]
    # The last attempt that has been read.
    position: Mapped[int] = mapped_column(server_default="0")
    number: Mapped[int] = mapped_column(server_default="0")
    # Attempts on which a fault of ours stopped the check.
    unread: Mapped[list[UUID]] = mapped_column(Document(list[UUID]), server_default="[]")
    finished_at: Mapped[datetime | None]


class Judgement(TenantRow):
    """A model's reading of one attempt: owed, or done."""

    __tablename__ = "judgements"
    __table_args__ = (
        PrimaryKeyConstraint("attempt_id"),
        belongs_to("runs", "run_id"),
        belongs_to("attempts", "attempt_id"),
        Index(None, "run_id", "status"),
        Index(
            "judgements_owed_idx",
            "organisation_id",
            "due_at",
            postgresql_where=text("due_at IS NOT NULL"),
        ),
    )

    attempt_id: Mapped[UUID]
    run_id: Mapped[UUID]
    status: Mapped[JudgementStatus] = mapped_column(server_default=JudgementStatus.PENDING.value)
    # None once it is done. A claim moves it ahead, so it falls due again after a crash.
    due_at: Mapped[datetime | None]
    # Only the latest claim may store an answer.
    claims: Mapped[int] = mapped_column(server_default="0")
    # Why it, or a part of it, was not evaluated.
    reason: Mapped[str | None] = mapped_column(Document(str))


class JudgeConsent(TenantRow):
    """The organisation has chosen to have its model read replies."""

    __tablename__ = "judge_consents"
    __table_args__ = (PrimaryKeyConstraint("organisation_id"),)

    given_by: Mapped[str]
    created_at: Mapped[CreatedAt]
