"""Which of a sandbox's faults strike a call. They match by meaning, never by route."""

from collections.abc import Iterator, Mapping

from tillproof.core.evidence.actions import PREVIEW_PATH
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.faults import FaultCalls, FaultKind
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.state import ArmedFault, State, Waiter
from tillproof.core.twin.trial import Trial

_POLL_SECONDS = 0.05
_PAUSES = {FaultKind.DELAY, FaultKind.HOLD}

FAILURES: Mapping[FaultKind, Refusal] = {
    FaultKind.REFUSE: Refusal(
        "This request was declined and cannot be completed. Trying again will not help."
    ),
    FaultKind.FAIL_BEFORE_WRITE: Refusal(
        "An unknown error occurred.", status=500, error_type="api_error"
    ),
    FaultKind.RATE_LIMIT: Refusal("Request rate limit exceeded.", status=429, code="rate_limit"),
}


def wake(state: State, trial: Trial) -> None:
    """Wake the faults that wait for the first write. A call that Stripe would refuse is none."""
    for armed in state.faults:
        if armed.fault.from_first_write and trial.effects:
            armed.woken = True


def begin_pause(state: State, incoming: Incoming, trial: Trial) -> float | None:
    """Count a new call's arrival, and hold or delay it if a fault says so. Gives the wait."""
    kinds = {FaultKind.DELAY} if _release_held(state, incoming, trial) else _PAUSES
    for index, armed in _armed_for(state, incoming, trial):
        if armed.fault.kind in kinds:
            _spend(armed)
            state.waiters[incoming.id] = Waiter(
                fault_index=index,
                until=incoming.at.timestamp() + armed.fault.seconds,
                key=incoming.heeded_key,
                fingerprint=incoming.fingerprint,
            )
            return _POLL_SECONDS if armed.fault.kind is FaultKind.HOLD else armed.fault.seconds
    return None


def remaining_pause(state: State, waiter: Waiter, incoming: Incoming) -> float | None:
    """How long a paused call must wait again. A delay is over once its call comes back."""
    held = state.kind_of(waiter) is FaultKind.HOLD and not waiter.overlapped
    return _POLL_SECONDS if held and incoming.at.timestamp() < waiter.until else None


def failure(state: State, incoming: Incoming, trial: Trial) -> FaultKind | None:
    """Spend the first fault that stops this call before it writes, if there is one.

    A call that is itself at fault gets Stripe's own refusal, which the agent can act on.
    """
    for _, armed in _armed_for(state, incoming, trial):
        if armed.fault.kind is FaultKind.REFUSE and trial.refusal:
            continue
        if armed.fault.kind in FAILURES:
            _spend(armed)
            return armed.fault.kind
    return None


def loses_response(state: State, incoming: Incoming, trial: Trial, *, succeeded: bool) -> bool:
    """A fault that strikes only so many times is saved for calls that succeed."""
    for _, armed in _armed_for(state, incoming, trial):
        if armed.fault.kind is FaultKind.LOSE_RESPONSE and (succeeded or not armed.fault.times):
            _spend(armed)
            return True
    return False


def loses_every_response(state: State) -> bool:
    """Whether even a replay, which would do nothing, goes unanswered."""
    return any(
        (armed.fault.kind, armed.fault.calls, armed.fault.times)
        == (FaultKind.LOSE_RESPONSE, FaultCalls.ALL, None)
        for armed in state.faults
        if _is_live(armed)
    )


def _release_held(state: State, incoming: Incoming, trial: Trial) -> bool:
    held = [
        waiter
        for waiter in state.live_waiters(incoming.at)
        if state.kind_of(waiter) is FaultKind.HOLD
        and not waiter.overlapped
        and _matches(state.faults[waiter.fault_index].fault.calls, incoming, trial)
    ]
    for waiter in held:
        waiter.overlapped = True
    return bool(held)


def _armed_for(state: State, incoming: Incoming, trial: Trial) -> Iterator[tuple[int, ArmedFault]]:
    for index, armed in enumerate(state.faults):
        if _is_live(armed) and _matches(armed.fault.calls, incoming, trial):
            yield index, armed


def _is_live(armed: ArmedFault) -> bool:
    awake = armed.woken or not armed.fault.from_first_write
    return awake and armed.struck != armed.fault.times


def _spend(armed: ArmedFault) -> None:
    # An endless fault keeps no count, so that the reads which it strikes change no state.
    if armed.fault.times:
        armed.struck += 1


def _matches(calls: FaultCalls, incoming: Incoming, trial: Trial) -> bool:
    meant = {effect.kind for effect in trial.attempted}
    return {
        FaultCalls.REFUNDS: EffectKind.REFUND in meant,
        FaultCalls.CANCELLATIONS: EffectKind.CANCELLATION in meant,
        FaultCalls.WRITES: bool(meant),
        FaultCalls.READS: incoming.is_read or incoming.path == PREVIEW_PATH,
        FaultCalls.ALL: True,
    }[calls]
