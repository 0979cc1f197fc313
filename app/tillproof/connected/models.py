from datetime import datetime
from uuid import UUID

from pydantic import AwareDatetime
from sqlalchemy import Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.connected.books import Books, Made
from tillproof.connected.writes import Write
from tillproof.core.model import Value
from tillproof.infra.tables import Document, Entity, TenantRow


class Reading(Value):
    """An attempt's books at one moment, and the account's newest event then."""

    at: AwareDatetime
    books: Books
    marker: str
    writes: tuple[Write, ...] = ()
    """The account's, since the reading before."""


class ConnectedAccount(TenantRow):
    __tablename__ = "connected_accounts"
    __table_args__ = (PrimaryKeyConstraint("organisation_id"),)

    account_id: Mapped[str]
    name: Mapped[str | None]
    sealed_key: Mapped[bytes]
    last_four: Mapped[str]
    saved_at: Mapped[datetime]
    # While a connection test has its turn.
    tested_until: Mapped[datetime | None]


class Staging(Entity):
    """What an attempt has in the account. It is stored first, and deleted once that is cleaned up.

    Its id is the sandbox's. No foreign key: the clean-up is owed even if the sandbox is gone.
    """

    __tablename__ = "stagings"
    __table_args__ = (Index(None, "due_at"),)

    id: Mapped[UUID] = mapped_column(primary_key=True)
    # Null if the seeding was cut short. What it made is then found by its tag.
    made: Mapped[Made | None] = mapped_column(Document(Made))
    first: Mapped[Reading | None] = mapped_column(Document(Reading))
    last: Mapped[Reading | None] = mapped_column(Document(Reading))
    # The coupons and codes that were pinned to it. Null until its actions have been stored.
    vouchers: Mapped[list[str] | None] = mapped_column(Document(list[str]))
    # From here on Tillproof changes its objects, so they can no longer be read for a verdict.
    released_at: Mapped[datetime | None]
    due_at: Mapped[datetime]
