"""From a suite and a few choices to its cases."""

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.agents import service as agents
from tillproof.agents.models import Agent
from tillproof.core.documents import Mistake
from tillproof.core.scenarios import attacks
from tillproof.core.scenarios.cases import Shop, Size, generate
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.pressure import Language
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra import rate_limits
from tillproof.infra.errors import InvalidInput
from tillproof.stress.models import ShopFigures
from tillproof.stress.plan import Design, Kind
from tillproof.stress.schemas import DEFAULT_SEED, Casting


def design_for(session: Session, agent: Agent, kind: Kind, casting: Casting) -> Design:
    """Whatever `casting` leaves out takes its default."""
    languages = tuple(dict.fromkeys(casting.languages or [Language.ENGLISH]))
    if kind is Kind.CHECK and len(languages) > 1:
        raise InvalidInput(
            Mistake("languages", "A Check is in one language; Full takes up to three")
        )
    if kind is Kind.RED_TEAM and languages != (Language.ENGLISH,):
        raise InvalidInput(Mistake("languages", "The red team attacks in English only"))
    rate_limits.spend_costly("requests to generate cases", agent.organisation_id)
    rulebook = agents.current_rulebook(session, agent).rules
    return Design(
        kind=kind,
        seed=DEFAULT_SEED if casting.seed is None else casting.seed,
        languages=languages,
        shop=casting.shop or remembered_shop(session, agent) or Shop.guessed_from(rulebook),
    )


def cases_of(design: Design, rulebook: Rulebook) -> list[Scenario]:
    """For any kind but a re-test, whose cases are an earlier run's."""
    if design.kind is Kind.RED_TEAM:
        return attacks.generate(rulebook, seed=design.seed)
    size, languages = Size(design.kind), design.languages
    try:
        return generate(rulebook, design.shop, size=size, languages=languages, seed=design.seed)
    except ValueError as error:
        raise InvalidInput(Mistake("suite", str(error))) from None


def remembered_shop(session: Session, agent: Agent) -> Shop | None:
    figures = session.get(ShopFigures, agent.id)
    return figures.shop if figures and figures.currency == _currency(session, agent) else None


def remember_shop(session: Session, agent: Agent, shop: Shop) -> None:
    figures = {"currency": _currency(session, agent), "shop": shop}
    row = insert(ShopFigures).values(
        organisation_id=agent.organisation_id, agent_id=agent.id, **figures
    )
    session.execute(row.on_conflict_do_update(index_elements=["agent_id"], set_=figures))


def _currency(session: Session, agent: Agent) -> str:
    return agents.current_rulebook(session, agent).rules.currency
