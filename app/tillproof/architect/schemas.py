from datetime import datetime
from typing import Any
from uuid import UUID

from tillproof.architect.coverage import RuleCoverage
from tillproof.architect.models import DraftStatus
from tillproof.architect.results import Dropped, Question, Sides
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.fields import Input, Label, Output


class ForAgent(Input):
    agent_id: UUID
    """Whatever the policy does not state stays as it is in this agent's rulebook."""


class NewDraft(ForAgent):
    text: str
    """A description of the agent, or its policy."""


class Upload(ForAgent):
    name: Label = "A document"


class Progress(Output):
    steps: list[str]
    """More are added once the policy has been read."""
    done: int


class DraftSummary(Output):
    id: UUID
    url: str
    """The draft's page, where a person adopts the rulebook and approves the scenarios."""
    agent_id: UUID
    name: str
    status: DraftStatus
    created_at: datetime
    created_by: str
    failure: str | None
    progress: Progress


class DraftedRule(Output):
    name: str | None
    """The setting. Null for a further rule."""
    label: str
    value: str
    current: str
    """In the agent's rulebook now."""
    quote: str | None
    """Found in the policy. Null if the rule is assumed."""
    states_the_number: bool


class DraftedScenario(Output):
    definition: dict[str, Any]
    granted: bool
    by_model: bool
    """False if Tillproof added it, to cover one side of a limit."""
    scenario_id: UUID | None
    """Once a person has adopted a rulebook."""


class DraftOut(DraftSummary):
    warning: str | None
    """About a part of the document that was not read."""
    rulebook: Rulebook | None = None
    rules: list[DraftedRule] = []
    questions: list[Question] = []
    scenarios: list[DraftedScenario] = []
    limits: list[Sides] = []
    coverage: list[RuleCoverage] = []
    dropped: list[Dropped] = []
