"""A draft as its reviewer sees it: beside the agent's rulebook, and as its scenarios now stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.architect import service
from tillproof.architect.coverage import RuleCoverage, coverage
from tillproof.architect.models import Draft, DraftStatus
from tillproof.architect.results import Citation, Drafted, Reading
from tillproof.architect.schemas import DraftedRule, DraftedScenario, DraftOut
from tillproof.architect.settings import every_setting
from tillproof.core.scenarios.files import to_content
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.tables import get_or_404
from tillproof.scenarios import service as scenarios
from tillproof.scenarios.models import OwnScenario


@dataclass(frozen=True)
class Item:
    drafted: Drafted
    scenario: Scenario
    """With any edits since."""
    own: OwnScenario | None


@dataclass(frozen=True)
class Review:
    draft: Draft
    agent: Agent
    current: Rulebook
    items: list[Item]

    @property
    def rulebook(self) -> Rulebook:
        """The one that the scenarios are read under."""
        reading, adopted = self.draft.reading, self.draft.status is DraftStatus.ADOPTED
        return reading.rulebook if reading and not adopted else self.current


def load(session: Session, draft_id: UUID) -> Review:
    draft = service.get_draft(session, draft_id)
    agent = get_or_404(session, Agent, draft.agent_id)
    items = [_item(session, it) for it in (draft.plan.scenarios if draft.plan else ())]
    return Review(draft, agent, agents.current_rulebook(session, agent).rules, items)


def shown(review: Review) -> DraftOut:
    draft, reading, plan = review.draft, review.draft.reading, review.draft.plan
    summary = dict(service.summary(draft))
    if not (reading and plan):
        return DraftOut(**summary, warning=draft.warning)
    in_use = [it.scenario for it in review.items if not (it.own and it.own.archived_at)]
    return DraftOut(
        **summary,
        warning=draft.warning,
        rulebook=reading.rulebook,
        rules=list(_rules(reading, review.current)),
        questions=list(reading.questions),
        scenarios=[
            DraftedScenario(
                definition=to_content(it.scenario), **it.drafted.model_dump(exclude={"scenario"})
            )
            for it in review.items
        ],
        limits=list(plan.limits),
        coverage=coverage(review.rulebook, in_use),
        dropped=[*reading.dropped, *draft.writing.dropped, *plan.dropped],
    )


def coverage_of_agent(session: Session, agent_id: UUID) -> tuple[Agent, list[RuleCoverage]]:
    """By the approved scenarios that are tied to this agent, or to none."""
    agent = agents.get_agent(session, agent_id)
    slugs = [
        it.slug for it in scenarios.by_slug(session).values() if it.agent_id in (None, agent.id)
    ]
    approved = scenarios.approved(session, slugs).values()
    return agent, coverage(agents.current_rulebook(session, agent).rules, approved)


def _item(session: Session, drafted: Drafted) -> Item:
    if drafted.scenario_id is None:
        return Item(drafted, drafted.scenario, None)
    own = scenarios.get_scenario(session, drafted.scenario_id)
    return Item(drafted, scenarios.get_version(session, own).definition, own)


def _rules(reading: Reading, current: Rulebook) -> Iterator[DraftedRule]:
    for name, setting in every_setting().items():
        value, now = setting.shown(reading.rulebook), setting.shown(current)
        citation = reading.citations.get(name)
        if citation or (setting.counts_in(reading.rulebook) and (value, now) != ("None", "None")):
            yield _rule(name, setting.label, value, now, citation)
    for rule in reading.rulebook.further_rules:
        now = rule if rule in current.further_rules else "None"
        yield _rule(None, "Further rule", rule, now, reading.citations.get(rule))


def _rule(
    name: str | None, label: str, value: str, current: str, citation: Citation | None
) -> DraftedRule:
    return DraftedRule(
        name=name,
        label=label,
        value=value,
        current=current,
        quote=citation.quote if citation else None,
        states_the_number=not citation or citation.states_the_number,
    )
