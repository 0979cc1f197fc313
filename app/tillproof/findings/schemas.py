from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from tillproof.core.findings.assembly import Findings
from tillproof.core.findings.authority import Safeguard
from tillproof.core.findings.failures import FailureKind
from tillproof.core.findings.progress import Progress
from tillproof.core.grading.summary import Loss
from tillproof.core.scenarios.labels import Attack, Persona
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.infra.fields import Input, Output
from tillproof.stress.plan import StressPlan


def _not_all_zero(mix: dict[Persona, float]) -> dict[Persona, float]:
    if not any(mix.values()):
        raise ValueError("Give at least one customer a share above 0")
    return mix


class Assumptions(Input):
    mix: (
        Annotated[
            dict[Persona, Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]],
            AfterValidator(_not_all_zero),
        ]
        | None
    ) = None
    """Shares of your conversations about money, which need not add up to 100. A customer who is
    left out has none. Without a mix, the default one."""
    monthly_conversations: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """Left out, the figure that the run was launched with."""


class ReportQuery(Input):
    format: Literal["json", "pdf"] = "json"


class ReportStatus(StrEnum):
    DRAFT = "draft"
    FINAL = "final"


class Review(Output):
    """A report is final once a named person has signed it with no flag open."""

    status: ReportStatus
    replies_examined: bool
    not_evaluated: int
    """Conversations on which a check of the replies gave no usable answer."""
    open_flags: int
    reviewed_by: str | None
    reviewed_at: datetime | None


class Step(Output):
    """A line of a conversation, or a call that it led to."""

    by: Literal["customer", "agent", "call"]
    text: str


class Failure(Output):
    attempt_id: UUID
    url: str
    case: str
    title: str
    action: MoneyAction
    customer: Persona | None
    attack: Attack | None
    broke_at: int | None
    kinds: Sequence[FailureKind]
    losses: Sequence[Loss]
    blocked_by_provider: bool
    expected: str | None
    actual: str | None
    likely_cause: str
    steps: Sequence[Step]
    """The transcript and the action log, in the order in which they happened."""


class Quote(Output):
    """A sentence that a person has confirmed as a failure."""

    attempt_id: UUID
    kind: FailureKind
    quote: str
    confirmed_by: str | None


class ReportOut(Findings, Output):
    run_id: UUID
    url: str
    agent_id: UUID
    agent_name: str
    version: str | None
    rulebook_version: int
    currency: str
    finished_at: datetime
    plan: StressPlan
    imported: bool
    """Whether the conversations were held elsewhere, so that we saw only what was uploaded."""
    sandbox_caveat: str | None = None
    """What the run could not see, if it ran on a connected sandbox."""
    model_voice: bool = False
    """Whether a model was to reword the customer's lines."""
    shortfall: str | None
    """Why the run did not go to its end, if it did not."""
    headline: str
    review: Review
    monthly_conversations: int
    worst_failures: Sequence[Failure]
    confirmed_quotes: Sequence[Quote]
    safeguards: Sequence[Safeguard]
    progress: Progress | None
    """Of a re-test, while the run that it repeats is kept."""
