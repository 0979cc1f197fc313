from datetime import date
from uuid import UUID

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.imports.cases import FixedCases
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.tables import Document, Entity, belongs_to
from tillproof.stress.plan import StressPlan


class CaseSet(Entity):
    """Cases as they were handed out. What comes back is graded against this very copy."""

    __tablename__ = "case_sets"
    __table_args__ = (belongs_to("agents", "agent_id"), UniqueConstraint("agent_id", "source"))

    agent_id: Mapped[UUID]
    # The run or the design that it was made from, so that asking again gives the same set.
    source: Mapped[str]
    plan: Mapped[StressPlan] = mapped_column(Document(StressPlan))
    rulebook: Mapped[Rulebook] = mapped_column(Document(Rulebook))
    rulebook_version: Mapped[int]
    today: Mapped[date]
    size: Mapped[int]
    content: Mapped[FixedCases] = mapped_column(
        Document(FixedCases), deferred=True, deferred_raiseload=True
    )
