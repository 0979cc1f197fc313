from datetime import datetime
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Index, LargeBinary
from sqlalchemy.orm import Mapped, mapped_column

from tillproof.infra.tables import Entity, TenantRow, belongs_to


class Relay(TenantRow):
    """A relayed run's one relay. Whichever of it and the first call comes first adds the row."""

    __tablename__ = "relays"
    __table_args__ = (belongs_to("runs", "run_id"),)

    run_id: Mapped[UUID] = mapped_column(primary_key=True)
    # The name that it gave itself. None until it has come.
    relay_id: Mapped[UUID | None]
    # The number of its newest poll.
    polls: Mapped[int] = mapped_column(BigInteger, server_default="0")
    # Until it has come, the run's launch.
    seen_at: Mapped[datetime]
    lost_at: Mapped[datetime | None]


class RelayCall(Entity):
    """A request on its way to the agent, and as much of the response as no worker has read yet."""

    __tablename__ = "relay_calls"
    __table_args__ = (belongs_to("runs", "run_id"), Index(None, "run_id"))

    run_id: Mapped[UUID]
    # Erased as it is handed out, so that it cannot be sent again.
    sealed_request: Mapped[bytes | None]
    # Renewed by the waiting worker, so it runs out when that worker's lease does.
    wanted_until: Mapped[datetime]
    # The poll that took it, and whether that poll's response is known not to have arrived.
    poll: Mapped[int | None] = mapped_column(BigInteger)
    dropped: Mapped[bool] = mapped_column(server_default="false")
    pieces_posted: Mapped[int] = mapped_column(server_default="0")
    sealed_pieces: Mapped[list[bytes]] = mapped_column(ARRAY(LargeBinary), server_default="{}")
