"""The only code that looks across organisations. It learns ids and counts, never content.

The functions of the `cross_tenant` schema do the looking; see the migration that defines them.
"""

from datetime import timedelta
from typing import LiteralString
from uuid import UUID, uuid4

from sqlalchemy import text

from tillproof.infra import statements
from tillproof.infra.database import shared_session
from tillproof.infra.queue import wake_workers
from tillproof.infra.settings import settings
from tillproof.runs.leases import Lease
from tillproof.sandboxes.service import STATE_KEPT_FOR

_CLAIM = "SELECT * FROM cross_tenant.claim_attempt(%(token)s, %(duration)s)"
_CLAIM_WITHIN = "SELECT * FROM cross_tenant.claim_within(%(token)s, %(duration)s, %(share)s)"
_CLAIMABLE = text("SELECT cross_tenant.claimable_attempts()")
_NEED_SWEEPING = text("""
    SELECT * FROM cross_tenant.organisations_to_sweep(:state_kept_for)
    UNION SELECT organisation_id FROM cross_tenant.stopping_runs() WHERE NOT begun
""")
_STOPPING = "SELECT run_id FROM cross_tenant.stopping_runs()"


def claim() -> Lease | None:
    """Lease the next attempt, from the organisation that has the fewest running.

    None when each waiting agent is at its concurrency or rate, or no web process is up.
    """
    return _lease(_CLAIM)


def claim_within(share: int) -> Lease | None:
    """As `claim`, but only from an organisation that has fewer than `share` running."""
    return _lease(_CLAIM_WITHIN, share=share)


def _lease(statement: LiteralString, **values: int) -> Lease | None:
    token, duration = uuid4(), timedelta(seconds=settings().lease_seconds)
    for organisation_id, attempt_id in statements.run(
        statement, {"token": token, "duration": duration, **values}
    ):
        return Lease(organisation_id, attempt_id, token)
    return None


def wake() -> None:
    """Wake a worker thread for each attempt that could start now."""
    with shared_session() as session:
        claimable = session.scalar(_CLAIMABLE)
    wake_workers(claimable)


def stopping_runs() -> set[UUID]:
    """Those that are stopping, or must."""
    return {run_id for (run_id,) in statements.run(_STOPPING, {})}


def organisations_to_sweep() -> list[UUID]:
    with shared_session() as session:
        return list(session.scalars(_NEED_SWEEPING, {"state_kept_for": STATE_KEPT_FOR}))
