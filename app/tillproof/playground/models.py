from uuid import UUID

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.tables import Document, Entity, belongs_to
from tillproof.playground.grading import Grading
from tillproof.playground.setup import Setup


class Playground(Entity):
    """Its sandbox's row says when it ends, and is the one to lock before changing either."""

    __tablename__ = "playgrounds"
    __table_args__ = (
        belongs_to("sandboxes", "sandbox_id"),
        Index(None, "organisation_id", "created_at", "id"),
    )

    sandbox_id: Mapped[UUID] = mapped_column(unique=True)
    opened_by: Mapped[str]
    setup: Mapped[Setup] = mapped_column(Document(Setup))
    staged: Mapped[StagedScenario] = mapped_column(Document(StagedScenario))
    # Its page shows the key for the whole hour. Dropped when it ends.
    sealed_key: Mapped[bytes | None]
    grading: Mapped[Grading | None] = mapped_column(Document(Grading))
