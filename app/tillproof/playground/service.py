"""Opening, grading and closing playgrounds. None of it is a run, or touches one."""

from datetime import UTC, datetime, timedelta
from random import Random
from uuid import UUID

from sqlalchemy import func, select, text, update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.billing import plans
from tillproof.core import twin
from tillproof.core.scenarios.staging import stage
from tillproof.infra import live_keys
from tillproof.infra.database import actor_of, shared_session, tenant_of, tenant_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.secrets import digest, encrypt, new_key
from tillproof.infra.tables import get_or_404
from tillproof.playground.grading import AgentAnswer, Grading, grade_so_far
from tillproof.playground.models import Playground
from tillproof.playground.setup import NewPlayground, Setup, resolve
from tillproof.sandboxes.models import SandboxRow
from tillproof.sandboxes.sandbox import KEY_PREFIX, Snapshot
from tillproof.sandboxes.service import actions_of

OPEN_FOR = timedelta(hours=1)
MAX_OPEN = 10

IS_OPEN = SandboxRow.closed_at.is_(None) & (SandboxRow.expires_at > func.clock_timestamp())
_WITH_EXPIRED = text("SELECT * FROM cross_tenant.organisations_with_expired_playgrounds()")


class TooManyPlaygrounds(ServiceError):
    code, status = "too_many_playgrounds", 409


class PlaygroundEnded(ServiceError):
    code, status = "playground_ended", 409


def open_playground(session: Session, new: NewPlayground) -> Playground:
    return open_on(session, resolve(session, new))


def start_over(session: Session, playground_id: UUID) -> Playground:
    """Close it, and open another on the same scenario and rulebook. Its log and grade stay."""
    plans.lock_limits(session)
    return open_on(session, close(session, playground_id).setup)


def close(session: Session, playground_id: UUID) -> Playground:
    """One that has already ended is left as it is."""
    playground = get_or_404(session, Playground, playground_id)
    if _lock_if_open(session, playground):
        _end(session, playground.sandbox_id)
        _record(session, "playground.closed", playground)
    return playground


def grade_now(session: Session, playground_id: UUID, answer: AgentAnswer) -> Grading:
    playground = get_or_404(session, Playground, playground_id)
    # Calls wait for this lock, so the ledger and the log are of the same moment.
    sandbox = _lock_if_open(session, playground)
    if sandbox is None or sandbox.state is None:
        raise PlaygroundEnded("This playground has ended, and its account is gone. Start over.")
    live_keys.refuse_in(reply=answer.reply)
    playground.grading = grading = grade_so_far(
        playground.setup,
        playground.staged,
        Snapshot(sandbox.first_ledger, twin.ledger_of(sandbox.state)),
        actions_of(session, sandbox.id),
        answer,
        now=datetime.now(UTC),
    )
    return grading


def end_expired() -> None:
    """Drop the accounts and keys of those whose hour is over. Their keys are refused already."""
    with shared_session() as session:
        organisation_ids = session.scalars(_WITH_EXPIRED).all()
    expired = select(SandboxRow.id).where(
        SandboxRow.holds_state, SandboxRow.closed_at.is_(None), SandboxRow.expires_at <= func.now()
    )
    for organisation_id in organisation_ids:
        own = expired.filter_by(organisation_id=organisation_id)
        unlocked = own.with_for_update(key_share=True, skip_locked=True)
        with tenant_session(organisation_id) as session:
            for sandbox_id in session.scalars(unlocked).all():
                _end(session, sandbox_id)


def open_on(session: Session, setup: Setup) -> Playground:
    organisation_id = plans.lock_limits(session).id
    still_open = select(SandboxRow.id).filter_by(organisation_id=organisation_id, holds_state=True)
    if len(session.scalars(still_open.where(IS_OPEN)).all()) >= MAX_OPEN:
        raise TooManyPlaygrounds(
            f"An organisation has at most {MAX_OPEN} playgrounds open at once. Close one first."
        )
    staged = stage(setup.scenario, setup.rulebook, now=datetime.now(UTC), rng=Random())  # noqa: S311
    key, state = new_key(KEY_PREFIX, organisation_id), twin.seed(staged.start, staged.faults)
    sandbox = SandboxRow(
        organisation_id=organisation_id,
        key_hash=digest(key),
        state=state,
        first_ledger=twin.ledger_of(state),
        expires_at=func.now() + OPEN_FOR,
    )
    session.add(sandbox)
    session.flush()
    playground = Playground(
        organisation_id=organisation_id,
        sandbox_id=sandbox.id,
        opened_by=actor_of(session),
        setup=setup,
        staged=staged,
        sealed_key=encrypt(key.encode(), organisation_id=organisation_id),
    )
    session.add(playground)
    session.flush()
    _record(session, "playground.opened", playground)
    return playground


def _lock_if_open(session: Session, playground: Playground) -> SandboxRow | None:
    query = select(SandboxRow).filter_by(id=playground.sandbox_id).where(IS_OPEN)
    return session.scalar(query.with_for_update(key_share=True))


def _end(session: Session, sandbox_id: UUID) -> None:
    ended_at = func.least(func.clock_timestamp(), SandboxRow.expires_at)
    sandbox = update(SandboxRow).filter_by(organisation_id=tenant_of(session), id=sandbox_id)
    session.execute(sandbox.values(closed_at=ended_at, state=None, holds_state=False))
    session.execute(update(Playground).filter_by(sandbox_id=sandbox_id).values(sealed_key=None))


def _record(session: Session, action: str, playground: Playground) -> None:
    setup = playground.setup
    audit.record(
        session, action, setup.scenario.title, playground=playground.id, agent=setup.agent_name
    )
