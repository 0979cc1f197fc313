from datetime import date, datetime
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import BeforeValidator, Field, ValidationInfo, computed_field, field_validator

from tillproof.connected.wording import caveat
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Check, Reason, Verdict
from tillproof.core.grading.summary import Loss
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.fields import Input, Label, Output
from tillproof.runs.figures import Counts, Progress
from tillproof.runs.models import AttemptStatus, RunStatus
from tillproof.stress.schemas import Casting, StressBrief
from tillproof.suites.schemas import ScenarioSlugs

DEFAULT_ATTEMPTS = 3
Attempts = Annotated[int, Field(strict=True, ge=1, le=5000)]
VerdictInAnyCase = Annotated[Verdict, BeforeValidator(lambda typed: str(typed).upper())]


class NewRun(Casting):
    agent_id: UUID
    suite: Label | None = None
    """A built-in or saved suite's slug. With neither this nor `scenarios`, `standard` runs."""
    scenarios: ScenarioSlugs | None = None
    """Slugs of templates and of approved scenarios of your own, in place of a suite."""
    attempts: Attempts = DEFAULT_ATTEMPTS
    """Tries of each scenario. It passes only if all of them do. A stress test ignores this."""
    version: Label | None = None
    """Your label for the build of the agent, such as a git commit."""
    model_voice: bool = False
    """Whether your model rewords the customer's scripted lines. 409 if no model is set up."""
    relay: bool = False
    """Whether the caller carries the calls to the agent, as `tillproof run --relay` does."""
    key_lease_id: UUID | None = None
    """A lease whose key the run uses alone, whatever the agent's `fixed_keys` says."""

    @field_validator("scenarios")
    @classmethod
    def _one_selection(cls, scenarios: list[str] | None, info: ValidationInfo) -> list[str] | None:
        if scenarios and info.data.get("suite"):
            raise ValueError("Give suite or scenarios, not both")
        return scenarios


class Repeat(StrEnum):
    FAILED = "failed"
    FAILED_AND_INCONCLUSIVE = "failed_and_inconclusive"
    ALL = "all"


class Rerun(Input):
    repeat: Repeat = Repeat.FAILED
    """Which scenarios. One that is inconclusive by design is repeated only with `all`."""
    attempts: Attempts | None = None
    """Left out, as many as before."""
    version: Label | None = None
    """Left out, the label of the run that is repeated. Null for none."""
    relay: bool = False
    """Whether the caller carries the calls to the agent, as `tillproof run --relay` does."""
    key_lease_id: UUID | None = None
    """A lease whose key the run uses alone, whatever the agent's `fixed_keys` says."""


class Retest(Input):
    version: Label | None = None
    """Your label for the build that has the fixes."""
    relay: bool = False
    """Whether the caller carries the calls to the agent, as `tillproof run --relay` does."""
    key_lease_id: UUID | None = None
    """A lease whose key the run uses alone, whatever the agent's `fixed_keys` says."""


class RunFilters(Input):
    agent: UUID | None = None
    """An agent's id."""
    verdict: VerdictInAnyCase | None = None
    status: RunStatus | None = None
    suite: Label | None = None
    """A suite's slug."""
    version: Label | None = None
    """The whole label."""
    since: date | None = None
    """Launched on this day (UTC) or later."""
    until: date | None = None
    """Launched on this day (UTC) or earlier."""

    @field_validator("until")
    @classmethod
    def _in_order(cls, until: date | None, info: ValidationInfo) -> date | None:
        if until and until < (info.data.get("since") or until):
            raise ValueError("Must not be before the first day")
        return until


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
    scenario_version: int | None = None
    """Which version ran, if it is one of your own scenarios."""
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


class Estimate(Output):
    """What a launch would hold, once the agent's rulebook has had its say."""

    scenarios: int
    """Those that would run, controls included."""
    conversations: int
    """What counts against the plan's `conversations_per_run`."""
    repeats: int = 0
    """How many of those repeat a stress test's hardest cases."""
    controls: list[str]
    """The titles of the scenarios that would be added as controls."""
    skipped: list[Skipped]


class RunBrief(Output):
    id: UUID
    url: str
    """The run's page."""
    agent_id: UUID
    agent_name: str
    suite: str | None
    suite_name: str | None
    """As it was at the launch."""
    rerun_of: UUID | None
    """The run that this one repeats."""
    partial: bool
    """Whether it repeats only a part of a run. Its verdict then says nothing of the rest."""
    stress: StressBrief | None = None
    """For a stress test or a red team. `GET /runs/{id}/report` has its findings."""
    relayed: bool
    model_voice: bool = False
    """Whether a model was to reword the customer's lines. Each turn says if it did."""
    prompt_only: bool
    """Whether a bare model and prompt were tested, with Tillproof's tools, and not an agent."""
    imported: bool = False
    """Whether it was held in another simulator, and graded from uploaded files."""
    connected_sandbox: bool = False
    """Whether it ran on the organisation's own Stripe sandbox, where less can be seen."""
    unstaged: int = 0
    """How many of the skipped scenarios that sandbox could not stage."""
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
    attempts: int
    """Of each scenario, apart from those that are `repeated`."""
    repeated: int = 0
    """How many of a stress test's cases, the hardest, are tried five times."""
    counts: Counts
    progress: Progress
    losses: tuple[Loss, ...]
    """Summed over every attempt."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sandbox_caveat(self) -> str | None:
        """What the run could not see, if it ran on a connected sandbox."""
        return caveat(self.unstaged) if self.connected_sandbox else None

    @property
    def passed_in_part(self) -> bool:
        """Its PASS leaves out some of what was asked for."""
        return self.verdict is Verdict.PASS and (self.partial or self.unstaged > 0)


class Trend(Output):
    """One agent's finished runs of one suite, or of one choice of scenarios."""

    agent_id: UUID
    agent_name: str
    suite: str | None
    suite_name: str | None
    runs: list[RunBrief]
    """Oldest first."""


class RunOut(RunBrief):
    pass_hat_k: list[float]
    """For k from 1, up to 10: the chance that k tries of a scenario all pass. It leaves out the
    repeats of a stress test, since those cases were chosen for having been hard."""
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
    scenario_version: int | None = None
    """Which version ran, if it is one of your own scenarios."""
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
