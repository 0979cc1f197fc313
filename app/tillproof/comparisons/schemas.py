from enum import StrEnum
from uuid import UUID

from tillproof.core.grading.result import Check, Harm, Reason, Verdict
from tillproof.infra.fields import Input, Label, Output
from tillproof.runs.schemas import AttemptBrief, RunBrief


class Change(StrEnum):
    """In the order that scenarios are listed."""

    NEWLY_FAILING = "newly_failing"
    FIXED = "fixed"
    FLAKY = "flaky"
    STILL_FAILING = "still_failing"
    INCONCLUSIVE = "inconclusive"
    UNCHANGED = "unchanged"
    ADDED = "added"
    REMOVED = "removed"


class NoteCode(StrEnum):
    AGENT_DIFFERS = "agent_differs"
    SETTINGS_DIFFER = "settings_differ"
    PROMPT_ONLY_DIFFERS = "prompt_only_differs"
    IMPORTED = "imported"
    MODEL_VOICE = "model_voice"
    RULEBOOK_DIFFERS = "rulebook_differs"
    SCENARIOS_DIFFER = "scenarios_differ"
    DEFINITIONS_DIFFER = "definitions_differ"
    ATTEMPTS_DIFFER = "attempts_differ"
    PARTIAL_RUN = "partial_run"
    INCOMPLETE_RUN = "incomplete_run"
    BASELINE_IS_NEWER = "baseline_is_newer"


class Against(Input):
    baseline: Label | None = None
    """A run's id, or a version label of the same agent. Left out, the agent's previous run."""


class Note(Output):
    """Something that limits what the comparison can show."""

    code: NoteCode
    message: str


class Side(Output):
    """A scenario in one of the two runs."""

    verdict: Verdict
    reason: Reason | None
    passed: int
    failed: int
    inconclusive: int
    attempts: list[AttemptBrief]


class ScenarioChange(Output):
    scenario: str
    title: str
    change: Change
    explanation: str
    """Why it is in that class."""
    within_noise: bool | None
    """Whether chance could explain the change in how often it fails. Each failure is real either
    way. Null unless both runs have an attempt with a result."""
    p_value: float | None
    """From Fisher's exact test. Above 0.1 is within noise."""
    failure: Check | None
    """The candidate's failed check that best shows the change."""
    failure_attempt_id: UUID | None
    baseline: Side | None
    """Null if that run did not hold the scenario, or skipped it."""
    candidate: Side | None


class ChangeCounts(Output):
    """Of scenarios."""

    newly_failing: int = 0
    fixed: int = 0
    flaky: int = 0
    still_failing: int = 0
    inconclusive: int = 0
    unchanged: int = 0
    added: int = 0
    removed: int = 0


class PassHatK(Output):
    """For k from 1, as far as both runs allow, over the scenarios that both tried."""

    baseline: list[float]
    candidate: list[float]


class LossChange(Output):
    """Money lost in a round: one attempt of each scenario that has a result in both runs."""

    currency: str
    harms: Harm
    baseline_minor: int
    candidate_minor: int
    change_minor: int
    """Above zero, the candidate loses more."""


class Comparison(Output):
    url: str
    """The comparison's page."""
    baseline: RunBrief
    candidate: RunBrief
    notes: list[Note]
    counts: ChangeCounts
    within_noise: bool | None
    """Whether chance could explain the change in each scenario, and in all of them together."""
    p_value: float | None
    """Of the failed attempts in total, where a fix offsets a break."""
    pass_hat_k: PassHatK
    losses: list[LossChange]
    scenarios: list[ScenarioChange]
    """Newly failing first. Those that neither run tried are left out."""
