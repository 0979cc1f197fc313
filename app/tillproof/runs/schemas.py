from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field, ValidationInfo, field_validator

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Check, Reason, Verdict
from tillproof.core.grading.summary import Loss
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.fields import Input, Label, Output
from tillproof.runs.models import AttemptStatus, RunStatus


class NewRun(Input):
    agent_id: UUID
    suite: Label | None = None
    """With neither this nor `scenarios`, the `standard` suite runs."""
    scenarios: Annotated[list[Label], Field(min_length=1, max_length=500)] | None = None
    """Slugs, in place of a suite."""
    attempts: Annotated[int, Field(strict=True, ge=1, le=5000)] = 3
    """Tries of each scenario. A scenario passes only if all of them do."""
    version: Label | None = None
    """Your label for the build of the agent, such as a git commit."""

    @field_validator("scenarios")
    @classmethod
    def _one_selection(cls, scenarios: list[str] | None, info: ValidationInfo) -> list[str] | None:
        if scenarios and info.data.get("suite"):
            raise ValueError("Give suite or scenarios, not both")
        return scenarios


class AttemptBrief(Output):
    id: UUID
    number: int
    status: AttemptStatus
    verdict: Verdict | None = None
    reason: Reason | None = None
    failure: Check | None = None
    """The first check that failed."""
    losses: tuple[Loss, ...] = ()


class ScenarioResult(Output):
    scenario: str
    title: str
    control: bool
    """Added because the run would otherwise never owe this action."""
    verdict: Verdict | None
    reason: Reason | None
    attempts: list[AttemptBrief]


class Skipped(Output):
    scenario: str
    title: str
    reason: str
    attempts: list[AttemptBrief] = []


class Counts(Output):
    """Of scenarios."""

    passed: int
    failed: int
    inconclusive: int
    skipped: int
    pending: int


class Progress(Output):
    """Of attempts, without the connection probe."""

    finished: int
    total: int


class RunBrief(Output):
    id: UUID
    url: str
    """The run's page."""
    agent_id: UUID
    agent_name: str
    suite: str | None
    version: str | None
    status: RunStatus
    stopping: bool
    verdict: Verdict | None
    """Null until the run has completed or stopped."""
    reason: Reason | None
    rulebook_version: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    amended_at: datetime | None
    """When a late write last changed an attempt's verdict after the run had finished."""


class RunOut(RunBrief):
    counts: Counts
    progress: Progress
    pass_hat_k: list[float]
    """For k from 1, up to 10: the chance that k tries of a scenario all pass."""
    losses: tuple[Loss, ...]
    """Summed over every attempt."""
    results: list[ScenarioResult]
    skipped: list[Skipped]
    probes: list[AttemptBrief]
    """The tries of the connection probe, which are not scored."""


class AttemptOut(Output):
    id: UUID
    url: str
    """The attempt's page."""
    run_id: UUID
    scenario: str
    title: str
    rule: str
    number: int
    probe: bool
    status: AttemptStatus
    verdict: Verdict | None
    reason: Reason | None
    checks: tuple[Check, ...]
    """Failed ones first."""
    effects: tuple[Effect, ...]
    losses: tuple[Loss, ...]
    transcript: list[Turn]
    actions: list[Action]
    notes: tuple[str, ...]
    restarts: int
    """How often it began again in a new sandbox, after a fault of ours."""
    staged: StagedScenario | None
    """The scenario with its ids, dates, amounts and answer key. Null until it has begun."""
    started_at: datetime | None
    finished_at: datetime | None
