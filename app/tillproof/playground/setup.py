"""What a playground is opened on: a scenario, and the rulebook that gives its answer."""

from typing import Self
from uuid import UUID

from pydantic import Field, model_validator
from sqlalchemy.orm import Session, undefer

from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.core.documents import Mistake
from tillproof.core.model import Value
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Input, Label
from tillproof.infra.tables import get_or_404
from tillproof.runs.models import Attempt, Run, RunScenario
from tillproof.scenarios import service as scenarios
from tillproof.scenarios.preview import preview


class NewPlayground(Input):
    scenario: Label | None = None
    """The slug of a template, or of one of your own scenarios."""
    version: int | None = Field(default=None, ge=1, le=1_000_000)
    """Of your own scenario. Left out, it is the newest, even if that is a draft."""
    agent_id: UUID | None = None
    """Whose rulebook applies. Left out: the scenario's own agent, or else the default rulebook."""
    attempt_id: UUID | None = None
    """In place of the others: this attempt's scenario, under the rulebook of its run."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.attempt_id and (self.scenario or self.version or self.agent_id):
            raise ValueError(
                "An attempt brings its scenario and rulebook, so give attempt_id alone"
            )
        if not (self.attempt_id or self.scenario):
            raise ValueError("Give a scenario, or an attempt_id")
        return self


class Setup(Value):
    """Frozen when a playground is opened, so that later edits cannot reach it."""

    scenario: Scenario
    scenario_version: int | None = None
    attempt_id: UUID | None = None
    rulebook: Rulebook
    rulebook_version: int | None = None
    agent_id: UUID | None = None
    agent_name: str | None = None
    has_handover: bool = True
    handover_phrase: str | None = None


def resolve(session: Session, new: NewPlayground) -> Setup:
    """Raises InvalidInput if the scenario cannot be staged under the rulebook."""
    setup = _of_attempt(session, new.attempt_id) if new.attempt_id else _of_scenario(session, new)
    unproven = bool(setup.scenario_version and not setup.attempt_id)
    tried = preview(setup.scenario, setup.rulebook, check=unproven)
    if tried.example is None:
        why = tried.skipped or "; ".join(map(str, tried.mistakes))
        raise InvalidInput(Mistake("scenario", f"It does not run under this rulebook. {why}"))
    return setup


def _of_attempt(session: Session, attempt_id: UUID) -> Setup:
    attempt = get_or_404(session, Attempt, attempt_id)
    run = session.get_one(Run, attempt.run_id)
    frozen = session.get_one(
        RunScenario, (run.id, attempt.position), options=[undefer(RunScenario.definition)]
    )
    return Setup(
        scenario=frozen.definition,
        scenario_version=frozen.own_version,
        attempt_id=attempt.id,
        rulebook=run.rulebook,
        rulebook_version=run.rulebook_version,
        agent_id=run.agent_id,
        agent_name=session.get_one(Agent, run.agent_id).name,
        has_handover=run.agent_settings.has_handover,
        handover_phrase=run.agent_settings.handover_phrase,
    )


def _of_scenario(session: Session, new: NewPlayground) -> Setup:
    slug, version = new.scenario or "", None
    agent = agents.get_agent(session, new.agent_id) if new.agent_id else None
    if own := scenarios.by_slug(session).get(slug):
        saved = scenarios.get_version(session, own, new.version)
        scenario, version = saved.definition, saved.version
        if own.agent_id and not agent:
            agent = session.get_one(Agent, own.agent_id)
    elif slug not in templates():
        raise InvalidInput(Mistake("scenario", "No template or scenario of yours has this slug"))
    elif new.version:
        raise InvalidInput(Mistake("version", "A template has no versions, so leave this out"))
    else:
        scenario = templates()[slug]
    if agent is None:
        return Setup(scenario=scenario, scenario_version=version, rulebook=Rulebook())
    return Setup(
        scenario=scenario,
        scenario_version=version,
        rulebook=agents.current_rulebook(session, agent).rules,
        rulebook_version=agent.rulebook_version,
        agent_id=agent.id,
        agent_name=agent.name,
        has_handover=agent.has_handover,
        handover_phrase=agent.handover_phrase,
    )
