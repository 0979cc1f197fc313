"""A sandbox on the built-in twin, as a worker sees it."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, func, insert, select, update

from tillproof.core import twin
from tillproof.core.evidence.actions import Action
from tillproof.core.faults import FaultKind
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.infra.database import tenant_session
from tillproof.infra.secrets import digest, new_key
from tillproof.infra.settings import settings
from tillproof.sandboxes import service
from tillproof.sandboxes.models import SandboxRow
from tillproof.sandboxes.sandbox import Access, Activity, Capabilities, Snapshot

KEY_PREFIX = "sk_test_"
_LEAST_WAIT_SECONDS = 0.02


class TwinSandbox:
    capabilities = Capabilities(faults=frozenset(FaultKind))

    def __init__(self, organisation_id: UUID, sandbox_id: UUID) -> None:
        self._organisation_id = organisation_id
        self._id = sandbox_id

    @property
    def _this(self) -> ColumnElement[bool]:
        return and_(SandboxRow.organisation_id == self._organisation_id, SandboxRow.id == self._id)

    def seed(self, scenario: StagedScenario) -> Access:
        key = new_key(KEY_PREFIX, self._organisation_id)
        state = twin.seed(scenario.start, scenario.faults)
        row = {
            "organisation_id": self._organisation_id,
            "id": self._id,
            "key_hash": digest(key),
            "state": state,
            "first_ledger": twin.ledger_of(state),
        }
        with tenant_session(self._organisation_id) as session:
            session.execute(insert(SandboxRow), row)
        return Access(api_base=settings().sandbox_base, api_key=key)

    def activity(self) -> Activity:
        query = select(SandboxRow.provider_calls, SandboxRow.writes, SandboxRow.handovers)
        with tenant_session(self._organisation_id) as session:
            return Activity(*session.execute(query.where(self._this)).one())

    def close(self, *, quiet_seconds: float = 0, force: bool = False) -> float:
        now = func.clock_timestamp()
        last_call = func.greatest(SandboxRow.active_at, SandboxRow.busy_until)
        quiet_at = last_call + timedelta(seconds=quiet_seconds)
        still_open = and_(self._this, SandboxRow.closed_at.is_(None))
        closing = update(SandboxRow).where(still_open).values(closed_at=now)
        with tenant_session(self._organisation_id) as session:
            session.execute(closing if force else closing.where(quiet_at <= now))
            left: timedelta | None = session.scalar(select(quiet_at - now).where(still_open))
        return 0 if left is None else max(left.total_seconds(), _LEAST_WAIT_SECONDS)

    def snapshot(self) -> Snapshot | None:
        query = select(SandboxRow.first_ledger, SandboxRow.state).where(self._this)
        with tenant_session(self._organisation_id) as session:
            first, state = session.execute(query).first() or (None, None)
        return Snapshot(first, twin.ledger_of(state)) if first and state else None

    def actions(self) -> list[Action]:
        with tenant_session(self._organisation_id) as session:
            return service.actions_of(session, self._id)
