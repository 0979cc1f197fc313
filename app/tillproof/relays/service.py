"""What a relay does: take calls, post answers, and leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Select, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents.models import Agent
from tillproof.core.documents import Mistake
from tillproof.infra import live_keys
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.secrets import decrypt, encrypt
from tillproof.relays.bells import NEW_ANSWER, NEW_CALL
from tillproof.relays.models import Relay, RelayCall
from tillproof.relays.schemas import AnswerPiece, RelayAnswers, RelayedCall, RelayedCalls, RelayPoll


class NotRelayed(ServiceError):
    code, status = "not_relayed", 409

    def __init__(self) -> None:
        super().__init__("This run calls its agent directly. Launch one with `relay` set to true.")


class RelayTaken(ServiceError):
    code, status = "relay_taken", 409

    def __init__(self) -> None:
        super().__init__("Another relay serves this run. Launch a new run for this one.")


class RelayLost(ServiceError):
    code, status = "relay_lost", 409

    def __init__(self) -> None:
        super().__init__(
            "This run's relay left or was silent for too long, so the run has no more calls for "
            "it. Launch a new run."
        )


class PollOvertaken(ServiceError):
    code, status = "poll_overtaken", 409

    def __init__(self) -> None:
        super().__init__("Each poll needs a higher `number` than the last. Send one at a time.")


@dataclass(frozen=True, kw_only=True)
class RelayedRun:
    id: UUID
    agent_id: UUID
    finished: bool


def begin_poll(session: Session, run: RelayedRun, poll: RelayPoll) -> RelayedCalls:
    """Note that the relay is alive, give up what never reached it, and hand out what waits."""
    if run.finished:
        return RelayedCalls(finished=True)
    relay = _serving(session, run, poll.relay_id)
    if poll.number <= relay.polls:
        raise PollOvertaken
    relay.polls, relay.seen_at = poll.number, func.now()
    calls = session.scalars(_wanted(run)).all()
    for call in calls:
        if call.poll and call.poll > poll.received and not call.dropped:
            call.dropped = True
            NEW_ANSWER.ring(session, call.id)
    return _hand_out(calls, poll)


def continue_poll(session: Session, run: RelayedRun, poll: RelayPoll) -> RelayedCalls:
    """Hand out what has come since, unless the relay has given this poll up for a newer one."""
    if _serving(session, run, poll.relay_id).polls != poll.number:
        raise PollOvertaken
    return _hand_out(session.scalars(_wanted(run)).all(), poll)


def post_answers(session: Session, run: RelayedRun, answers: RelayAnswers) -> None:
    """Pass pieces on to the workers. A repeat, or one that nobody waits for, is ignored."""
    if run.finished:
        return
    _serving(session, run, answers.relay_id)
    named = RelayCall.id.in_({piece.call_id for piece in answers.pieces})
    taken = _wanted(run).where(named, RelayCall.poll.is_not(None))
    calls = {call.id: call for call in session.scalars(taken)}
    for index, piece in enumerate(answers.pieces):
        call = calls.get(piece.call_id)
        if call is None or piece.number < call.pieces_posted:
            continue
        if piece.number > call.pieces_posted:
            missing = f"Post piece {call.pieces_posted} of this call first"
            raise InvalidInput(Mistake(f"pieces.{index}.number", missing))
        sealed = encrypt(_storable(piece), organisation_id=call.organisation_id)
        call.sealed_pieces = [*call.sealed_pieces, sealed]
        call.pieces_posted += 1
    with session.no_autoflush:
        for call_id in calls:
            NEW_ANSWER.ring(session, call_id)


def leave(session: Session, run: RelayedRun, relay_id: UUID) -> None:
    """End the run's waiting now, rather than when the relay has been silent for long enough."""
    if run.finished:
        return
    relay = _joined(session, run, relay_id)
    if relay.lost_at:
        return
    relay.lost_at = func.now()
    _audit(session, "relay.left", run)
    NEW_CALL.ring(session, run.id)
    for call in session.scalars(_wanted(run)).all():
        NEW_ANSWER.ring(session, call.id)


def _storable(piece: AnswerPiece) -> bytes:
    """With a stand-in for any live Stripe key, at which the worker stops the run."""
    body = live_keys.withheld(piece.body.decode("latin-1")).encode("latin-1")
    headers = {name: live_keys.withheld(value) for name, value in piece.headers.items()}
    return piece.model_copy(update={"body": body, "headers": headers}).model_dump_json().encode()


def _serving(session: Session, run: RelayedRun, relay_id: UUID) -> Relay:
    relay = _joined(session, run, relay_id)
    if relay.lost_at:
        raise RelayLost
    return relay


def _joined(session: Session, run: RelayedRun, relay_id: UUID) -> Relay:
    """The run's relay, locked, so that its requests take turns across web processes."""
    place = {"organisation_id": tenant_of(session), "run_id": run.id}
    locked = select(Relay).filter_by(**place).with_for_update()
    if (relay := session.scalar(locked)) is None:
        session.execute(insert(Relay).values(**place, seen_at=func.now()).on_conflict_do_nothing())
        relay = session.scalars(locked).one()
    if relay.relay_id is None and not relay.lost_at:
        relay.relay_id = relay_id
        _audit(session, "relay.connected", run)
    if relay.relay_id not in (None, relay_id):
        raise RelayTaken
    return relay


def _audit(session: Session, action: str, run: RelayedRun) -> None:
    audit.record(session, action, session.get_one(Agent, run.agent_id).name, run=run.id)


def _wanted(run: RelayedRun) -> Select[RelayCall]:
    wanted = select(RelayCall).filter_by(run_id=run.id).where(RelayCall.wanted_until > func.now())
    return wanted.order_by(RelayCall.created_at).with_for_update()


def _hand_out(calls: Sequence[RelayCall], poll: RelayPoll) -> RelayedCalls:
    handed = []
    for call in calls:
        if call.sealed_request:
            request = decrypt(call.sealed_request, organisation_id=call.organisation_id)
            handed.append(RelayedCall.model_validate_json(request))
            call.sealed_request, call.poll = None, poll.number
    return RelayedCalls(calls=handed, awaited=[call.id for call in calls if not call.dropped])
