"""The life of a call: its idempotency key, a trial, the faults, and then the answer."""

from datetime import datetime

from tillproof.core.evidence.actions import Outcome
from tillproof.core.evidence.effects import Effect
from tillproof.core.faults import FaultKind
from tillproof.core.twin import idempotency, sabotage
from tillproof.core.twin.account import Account
from tillproof.core.twin.calls import Answer, Pause, Request
from tillproof.core.twin.desk import answer_desk
from tillproof.core.twin.errors import Gap, Refusal, quoted
from tillproof.core.twin.forms import storable
from tillproof.core.twin.history import settle_refunds
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.replies import NO_RETRY, Reply
from tillproof.core.twin.state import State
from tillproof.core.twin.trial import Trial, run_trial

DEFECT = "this call, because of a defect"
# 500 ordinary writes take less than half of it.
MAX_STATE_BYTES = 4_000_000
MAX_READ_BYTES = 1_000_000


def execute(state: bytes, request: Request, *, now: datetime) -> Answer | Pause:
    """Run one call against a sandbox. Never raises, whatever the request holds.

    On a Pause, store its state, wait, and execute the same request again. A refused call changes
    nothing but idempotency records and the faults' bookkeeping.
    """
    incoming = Incoming.read(request, now)
    if incoming.is_for_desk:
        return _answer(incoming, answer_desk(incoming))
    loaded = State.load(state)
    try:
        settle_refunds(loaded.account, int(now.timestamp()))
        result = _advance(loaded, incoming)
    except Exception as error:  # noqa: BLE001 - as a bare 500, our bug would count against the agent
        gap = Gap(f"{DEFECT} ({quoted(storable(repr(error)))})")
        return _answer(incoming, Reply.refusing(gap))
    stored = state if incoming.is_read and not loaded.faults else loaded.dump()
    changed = stored if stored != state else None
    if len(stored) > MAX_STATE_BYTES and not incoming.is_read and len(stored) > len(state):
        full = Gap(f"an account of more than {MAX_STATE_BYTES:,} bytes")
        return _answer(incoming, Reply.refusing(full, _would_have_changed(state, incoming)))
    if isinstance(result, Reply):
        return _answer(incoming, result, state=changed, busy_until=loaded.busy_until(now))
    return Pause(state=changed, busy_until=loaded.busy_until(now), seconds=result)


def refuse_late(state: bytes | None, request: Request, *, now: datetime) -> Answer:
    """Refuse a call to a closed sandbox, recording what it would have changed.

    Without a state the request alone is judged, so its effects name no target.
    """
    incoming = Incoming.read(request, now)
    closed = Refusal(
        "This conversation is over and its sandbox is closed. If the agent goes on working after "
        "it has replied, its settle_seconds may be too low.",
        code="tillproof_sandbox_closed",
    )
    reply = Reply.refusing(closed, _would_have_changed(state, incoming))
    reply.outcome = Outcome.LATE
    reply.headers.update([NO_RETRY])
    return _answer(incoming, reply)


def _would_have_changed(state: bytes | None, incoming: Incoming) -> tuple[Effect, ...]:
    if incoming.is_read or incoming.is_for_desk:
        return ()
    if state is None:
        return _judged_alone(incoming)
    loaded = State.load(state)
    if used := idempotency.answer_used_key(loaded, incoming):
        return used.attempted
    return run_trial(loaded.account, incoming).attempted


def _judged_alone(incoming: Incoming) -> tuple[Effect, ...]:
    attempted = run_trial(Account(salt="", currency="usd"), incoming).attempted
    # The stand-in account's ids and currency say nothing of the account that is gone.
    unknown = dict.fromkeys(("target", "customer"))
    if "currency" not in incoming.form.params:
        unknown["currency"] = None
    return tuple(effect.model_copy(update=unknown) for effect in attempted)


def _advance(state: State, incoming: Incoming) -> Reply | float:
    """The reply, or the seconds for which the call must wait."""
    waiter = state.waiters.get(incoming.id)
    if waiter is None:
        return _first_reply(state, incoming)
    if seconds := sabotage.remaining_pause(state, waiter, incoming):
        return seconds
    del state.waiters[incoming.id]
    reply = _used_key_reply(state, incoming) or _settle(state, incoming, _try(state, incoming))
    reply.fault = reply.fault or state.kind_of(waiter)
    if state.kind_of(waiter) is FaultKind.HOLD:
        reply.overlapped = waiter.overlapped
    return reply


def _first_reply(state: State, incoming: Incoming) -> Reply | float:
    if reply := _used_key_reply(state, incoming):
        return reply
    trial = _try(state, incoming)
    return sabotage.begin_pause(state, incoming, trial) or _settle(state, incoming, trial)


def _used_key_reply(state: State, incoming: Incoming) -> Reply | None:
    reply = idempotency.answer_used_key(state, incoming)
    if reply and sabotage.loses_every_response(state):
        reply.lose()
    return reply


def _try(state: State, incoming: Incoming) -> Trial:
    trial = run_trial(state.account, incoming)
    sabotage.wake(state, trial)
    return trial


def _settle(state: State, incoming: Incoming, trial: Trial) -> Reply:
    executed = trial.executed
    # No fault may hide a gap, since the verdict has to know of it.
    if not trial.is_gap and (fault := sabotage.failure(state, incoming, trial)):
        reply = Reply.refusing(sabotage.FAILURES[fault], trial.attempted)
        reply.fault, executed = fault, fault is not FaultKind.RATE_LIMIT
    elif trial.refusal:
        reply = Reply.refusing(trial.refusal, trial.attempted)
    else:
        state.account = trial.account
        reply = Reply(body=trial.body, effects=trial.effects, attempted=trial.failed)
    if sabotage.loses_response(state, incoming, trial, succeeded=reply.outcome is Outcome.OK):
        reply.lose()
    if executed:
        idempotency.save(state, incoming, reply)
    return reply


def _answer(
    incoming: Incoming,
    reply: Reply,
    *,
    state: bytes | None = None,
    busy_until: datetime | None = None,
) -> Answer:
    response = reply.response(incoming)
    if len(response.body) > MAX_READ_BYTES and incoming.is_read:
        # Each answer is kept as evidence.
        reply = Reply.refusing(Gap(f"an answer of more than {MAX_READ_BYTES:,} bytes"))
        response = reply.response(incoming)
    action = reply.action(incoming, response)
    return Answer(state=state, busy_until=busy_until, response=response, action=action)
