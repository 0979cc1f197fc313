"""The evidence of many attempts of one run, read a batch at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session, undefer

from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.transcript import Turn
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import NotFound
from tillproof.runs.models import Attempt, RunScenario, TurnRow
from tillproof.runs.results import attempt_out, attempts_by_position
from tillproof.runs.schemas import AttemptBrief, AttemptOut
from tillproof.sandboxes.models import ActionRow

ATTEMPTS_AT_A_TIME = 50
BYTES_AT_A_TIME = 2_000_000

_ITS_TURNS = (TurnRow.attempt_id == Attempt.id) & (TurnRow.sandbox_id == Attempt.sandbox_id)
_ITS_ACTIONS = ActionRow.sandbox_id == Attempt.sandbox_id


def read(organisation_id: UUID, attempt_ids: Sequence[UUID]) -> Iterator[AttemptOut]:
    """In the order asked for. Each batch's transaction has ended before any of it is yielded.

    Raises if the run is deleted meanwhile, since a part must not pass for the whole.
    """
    done = 0
    while done < len(attempt_ids):
        with tenant_session(organisation_id) as session:
            wanted = _as_many_as_fit(session, attempt_ids[done : done + ATTEMPTS_AT_A_TIME])
            batch = _batch(session, wanted)
        done += len(batch)
        yield from batch


def briefs(organisation_id: UUID, run_id: UUID, ids: Sequence[UUID]) -> Iterator[AttemptBrief]:
    """Like `read`, without the evidence."""
    for done in range(0, len(ids), ATTEMPTS_AT_A_TIME):
        wanted = ids[done : done + ATTEMPTS_AT_A_TIME]
        with tenant_session(organisation_id) as session:
            found = attempts_by_position(session, run_id, Attempt.id.in_(wanted))
        by_id = {it.id: it for attempts in found.values() for it in attempts}
        if len(by_id) < len(wanted):
            raise NotFound("run")
        yield from (by_id[attempt_id] for attempt_id in wanted)


def _as_many_as_fit(session: Session, ids: Sequence[UUID]) -> Sequence[UUID]:
    """One at least. Postgres knows a value's length without fetching it."""
    said = select(func.sum(func.octet_length(TurnRow.turn))).where(_ITS_TURNS)
    done = select(func.sum(func.octet_length(ActionRow.action))).where(_ITS_ACTIONS)
    query = select(Attempt.id, said.scalar_subquery(), done.scalar_subquery())
    rows = session.execute(query.where(Attempt.id.in_(ids)))
    sizes = {attempt_id: (turns or 0) + (actions or 0) for attempt_id, turns, actions in rows}
    total = 0
    for count, attempt_id in enumerate(ids):
        total += sizes.get(attempt_id, 0)
        if count and total > BYTES_AT_A_TIME:
            return ids[:count]
    return ids


def _batch(session: Session, ids: Sequence[UUID]) -> list[AttemptOut]:
    chosen = Attempt.id.in_(ids)
    turns: defaultdict[UUID, list[Turn]] = defaultdict(list)
    said = select(Attempt.id, TurnRow.turn).join(TurnRow, _ITS_TURNS).where(chosen)
    for attempt_id, turn in session.execute(said):
        turns[attempt_id].append(turn)
    actions: defaultdict[UUID, list[Action]] = defaultdict(list)
    done = select(Attempt.id, ActionRow.number, ActionRow.action).join(ActionRow, _ITS_ACTIONS)
    for attempt_id, number, action in session.execute(
        done.where(chosen).order_by(ActionRow.number)
    ):
        actions[attempt_id].append(action.model_copy(update={"number": number}))
    attempts = {it.id: it for it in session.scalars(select(Attempt).where(chosen))}
    place = tuple_(RunScenario.run_id, RunScenario.position)
    tried = select(RunScenario).where(
        place.in_({(it.run_id, it.position) for it in attempts.values()})
    )
    scenarios = {
        it.position: it for it in session.scalars(tried.options(undefer(RunScenario.definition)))
    }
    if len(attempts) < len(ids) or not scenarios:
        raise NotFound("run")
    return [
        attempt_out(it, scenarios[it.position], turns[it.id], actions[it.id])
        for it in (attempts[attempt_id] for attempt_id in ids)
    ]
