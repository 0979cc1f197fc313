from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Document, Entity


class Suite(Entity):
    """A saved suite. Runs copy what they need of it, so it can be changed or deleted freely."""

    __tablename__ = "suites"
    __table_args__ = (
        UniqueConstraint("organisation_id", "slug"),
        UniqueConstraint("organisation_id", "name"),
    )

    slug: Mapped[str]
    name: Mapped[str]
    scenarios: Mapped[list[str]] = mapped_column(Document(list[str]))
