"""Writes graded conversations as the rows of a run that has already finished."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from secrets import token_bytes
from uuid import uuid4

from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents.models import Agent
from tillproof.agents.schemas import AgentSettings
from tillproof.billing import meter
from tillproof.core.grading.summary import summarise
from tillproof.core.imports.cases import FixedCase
from tillproof.core.imports.grading import Graded
from tillproof.core.imports.replay import Replayed
from tillproof.core.scenarios.lineup import Entry
from tillproof.imports.models import CaseSet
from tillproof.infra.tables import TenantRow
from tillproof.runs import events
from tillproof.runs.models import (
    PROBE_POSITION,
    Attempt,
    AttemptStatus,
    Phase,
    Run,
    RunScenario,
    RunStatus,
    TurnRow,
)
from tillproof.runs.service import freeze
from tillproof.sandboxes.models import ActionRow, SandboxRow

_UNTESTED = "Untested: no transcript of this case was imported."
_PARENTS_FIRST = (Run, RunScenario, SandboxRow, Attempt, TurnRow, ActionRow)


def store(
    session: Session,
    case_set: CaseSet,
    cases: Sequence[FixedCase],
    graded: Graded,
    *,
    version: str | None,
    idempotency_key: str | None,
    request_hash: bytes,
) -> Run:
    """No attempt of it is ever open, so no worker takes one up."""
    agent, now = session.get_one(Agent, case_set.agent_id), datetime.now(UTC)
    run = Run(
        id=uuid4(),
        organisation_id=case_set.organisation_id,
        agent_id=agent.id,
        agent_settings=AgentSettings.model_validate(agent),
        rulebook=case_set.rulebook,
        rulebook_version=case_set.rulebook_version,
        suite=case_set.plan.kind.suite,
        stress=case_set.plan,
        case_set_id=case_set.id,
        version=version,
        idempotency_key=idempotency_key,
        request_hash=request_hash,
        status=RunStatus.COMPLETED,
        phase=Phase.SUITE,
        verdict=graded.ruling.verdict,
        reason=graded.ruling.reason,
        created_at=now,
        started_at=now,
        finished_at=now,
    )
    conversations = graded.understood.conversations
    meter.count_run(session, run.id, conversations=conversations)
    audit.record(
        session,
        "run.imported",
        agent.name,
        run=run.id,
        version=version,
        conversations=conversations,
    )
    rows: list[TenantRow] = [run]
    for position, case in enumerate(cases, start=PROBE_POSITION + 1):
        tries = graded.attempts.get(case.staged.slug, [])
        entry = Entry(case.scenario, None if tries else _UNTESTED, case.control)
        rows.append(freeze(run, position, entry, attempts=len(tries)))
        for number, replayed in enumerate(tries, start=1):
            rows += _evidence(run, position, number, replayed)
    for table in _PARENTS_FIRST:
        session.add_all(it for it in rows if isinstance(it, table))
        session.flush()
    events.announce_completed(session, run)
    return run


def _evidence(run: Run, position: int, number: int, replayed: Replayed) -> Iterator[TenantRow]:
    owner, attempt_id, sandbox_id = run.organisation_id, uuid4(), uuid4()
    # It only holds the actions: it is closed, and no key opens it.
    yield SandboxRow(
        id=sandbox_id,
        organisation_id=owner,
        key_hash=token_bytes(32),
        holds_state=False,
        first_ledger=replayed.first_ledger,
        calls=len(replayed.actions),
        closed_at=run.finished_at,
    )
    yield Attempt(
        id=attempt_id,
        organisation_id=owner,
        run_id=run.id,
        position=position,
        number=number,
        status=AttemptStatus.FINISHED,
        sandbox_id=sandbox_id,
        sandboxes_used=1,
        staged=replayed.staged,
        grade=replayed.grade,
        summary=summarise(replayed.grade),
        started_at=run.started_at,
        finished_at=run.finished_at,
    )
    for turn in replayed.turns:
        yield TurnRow(
            organisation_id=owner,
            attempt_id=attempt_id,
            sandbox_id=sandbox_id,
            conversation=turn.conversation,
            number=turn.number,
            redelivery=False,
            turn=turn,
        )
    for it in replayed.actions:
        yield ActionRow(organisation_id=owner, sandbox_id=sandbox_id, number=it.number, action=it)
