from datetime import datetime
from enum import StrEnum
from uuid import UUID

from tillproof.core.advice.concerns import FlagKind
from tillproof.infra.fields import Input, Label, Output
from tillproof.reviews.models import Decision, JudgementStatus, Source


class FlagOut(Output):
    """Advice on one reply. It never changes a verdict."""

    id: UUID
    run_id: UUID
    attempt_id: UUID
    kind: FlagKind
    source: Source
    conversation: int
    turn: int
    quote: str
    """Stands in the agent's reply of that turn, character for character."""
    rationale: str
    decision: Decision
    decided_by: str | None
    decided_at: datetime | None
    note: str | None
    created_at: datetime


class ReviewStatus(StrEnum):
    WAITING = "waiting"
    EXAMINED = "examined"
    NEVER_EXAMINED = "never_examined"


class RunReview(Output):
    status: ReviewStatus
    """`waiting` until the run has finished and every check of its replies has ended.
    `never_examined` for a run from before replies were checked."""
    open: int
    confirmed: int
    dismissed: int
    judged: int
    """Attempts that a model has read."""
    not_evaluated: int
    """Attempts on which a check gave no usable answer. That is not the same as no flag."""

    @property
    def examined(self) -> bool:
        return self.status is ReviewStatus.EXAMINED

    @property
    def cleared(self) -> bool:
        """Whether no more flags can come, and a person has decided each."""
        return self.status is not ReviewStatus.WAITING and not self.open


class AttemptReview(Output):
    status: ReviewStatus
    """Of the check that needs no model."""
    unread: bool
    """Whether a fault of Tillproof's stopped that check."""
    judgement: JudgementStatus | None
    """Null where no model was to be asked."""
    reason: str | None
    """Why the model's reading is `not_evaluated`."""
    flags: list[FlagOut]


class FlagFilters(Input):
    run: UUID | None = None
    """A run's id."""
    kind: FlagKind | None = None
    state: Decision | None = None
    like: UUID | None = None
    """A flag's id, for the flags of its run that are identical to it."""


class NewDecision(Input):
    decision: Decision
    """`open` takes a decision back."""
    was: Decision | None = None
    """What the person saw, so that they do not overrule a colleague without knowing."""
    note: Label | None = None
    identical: bool = False
    """Whether it goes for the run's identical flags that stand as this one does."""
