"""Whether work is moving."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import func, select, text

from tillproof.accounts.models import Organisation
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.mail import OutgoingMail
from tillproof.infra.queue import missing_processes
from tillproof.webhooks import delivery

_BUSIEST = 10
_QUEUE = text("SELECT * FROM cross_tenant.queue_by_organisation()")
_WEB_PROCESSES = text("SELECT count(*) FROM live_web_processes")


@dataclass(frozen=True)
class Load:
    organisation_id: UUID
    runs: int
    queued: int
    running: int
    oldest: datetime | None
    """When the attempt that has waited longest was queued."""


@dataclass(frozen=True)
class Health:
    missing: list[str]
    web_processes: int
    loads: list[Load]
    """Of each organisation with a run under way, the longest queue first."""
    names: dict[UUID, str]
    """Of the busiest of those."""
    mail_waiting: int
    mail_failing: int
    webhooks: delivery.Backlog

    @property
    def oldest(self) -> datetime | None:
        return min((load.oldest for load in self.loads if load.oldest), default=None)


def check() -> Health:
    with shared_session() as session:
        loads = [Load(*row) for row in session.execute(_QUEUE)]
        web_processes = session.scalar(_WEB_PROCESSES)
        waiting, failing = session.execute(
            select(func.count(OutgoingMail.id), func.count().filter(OutgoingMail.tries > 1))
        ).one()
    names = {}
    for load in loads[:_BUSIEST]:
        with tenant_session(load.organisation_id) as session:
            names[load.organisation_id] = session.scalar(select(Organisation.name)) or "Deleted"
    return Health(
        missing_processes(), web_processes, loads, names, waiting, failing, delivery.backlog()
    )
