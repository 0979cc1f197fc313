"""What a new run is to hold, before the rulebook and the plan have had their say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.billing.models import Feature
from tillproof.core.documents import Mistake
from tillproof.core.scenarios.catalogue import DEFAULT_SUITE
from tillproof.core.scenarios.format import Scenario
from tillproof.infra.errors import InvalidInput
from tillproof.runs.schemas import NewRun
from tillproof.stress import designs
from tillproof.stress.plan import KIND_OF_SUITE, Design, Kind
from tillproof.stress.schemas import Casting
from tillproof.suites import service as suites


@dataclass(frozen=True, kw_only=True)
class Order:
    agent_id: UUID
    scenarios: Sequence[Scenario]
    attempts: int
    version: str | None
    suite: str | None = None
    saved_suite_name: str | None = None
    rerun_of: UUID | None = None
    partial: bool = False
    model_voice: bool = False
    relay: bool = False
    key_lease_id: UUID | None = None
    feature: Feature | None = None
    """Set if it holds generated cases, which need this of the plan, and a permission."""
    design: Design | None = None
    """Set if it is a whole stress test or red team, and so has a report."""

    @property
    def field(self) -> str:
        """Where a request named the scenarios."""
        return "suite" if self.suite else "scenarios"

    @property
    def maybe_own(self) -> list[Scenario]:
        """A generated case stays one even after an own scenario has been made from it."""
        return [it for it in self.scenarios if not (self.feature and it.label)]

    def repeats(self, scenarios: int) -> int:
        return self.design.repeats(scenarios) if self.design else 0


def order_for(session: Session, new: NewRun) -> Order:
    agent = agents.get_agent(session, new.agent_id)
    order = Order(
        agent_id=agent.id,
        scenarios=(),
        attempts=new.attempts,
        version=new.version,
        model_voice=new.model_voice,
        relay=new.relay,
        key_lease_id=new.key_lease_id,
    )
    if kind := KIND_OF_SUITE.get(new.suite or ""):
        return designed(session, order, designs.design_for(session, agent, kind, new))
    if given := [name for name in Casting.model_fields if getattr(new, name) is not None]:
        only = f"Only these suites take this: {', '.join(KIND_OF_SUITE)}"
        raise InvalidInput(*(Mistake(name, only) for name in given))
    suite = None if new.scenarios else suites.find_suite(session, new.suite or DEFAULT_SUITE)
    return replace(
        order,
        scenarios=suites.to_run(session, suite or new.scenarios or ()),
        suite=suite.slug if suite else None,
        saved_suite_name=suite.name if suite and not suite.built_in else None,
    )


def designed(session: Session, order: Order, design: Design) -> Order:
    """With the cases that the design gives under the agent's rulebook."""
    rulebook = agents.current_rulebook(session, agents.get_agent(session, order.agent_id)).rules
    return replace(
        order,
        scenarios=designs.cases_of(design, rulebook),
        attempts=order.attempts if design.kind is Kind.RED_TEAM else 1,
        suite=design.kind.suite,
        feature=design.kind.feature,
        design=design,
    )
