"""Idempotency keys: the first answer under a key is saved, errors included, and given again."""

from tillproof.core.evidence.actions import Outcome
from tillproof.core.twin.errors import Refusal, quoted
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.packing import pack, unpack
from tillproof.core.twin.replies import NO_RETRY, Reply
from tillproof.core.twin.state import SavedReply, State, Waiter
from tillproof.core.twin.trial import run_trial

_CUT_REPLAYS_SECONDS = 10
"""The async Python SDK retries a cut body under the same key, which would hide the fault."""


def save(state: State, incoming: Incoming, reply: Reply) -> None:
    """Keep the reply to a call that has executed, if it came with a key."""
    if incoming.method == "POST":
        reply.headers.update([NO_RETRY])
    if key := incoming.heeded_key:
        state.saved[key] = SavedReply(
            request_id=incoming.id,
            fingerprint=incoming.fingerprint,
            status=reply.status,
            packed_body=pack(reply.body),
            cut_until=incoming.at.timestamp() + _CUT_REPLAYS_SECONDS if reply.cut else None,
        )


def answer_used_key(state: State, incoming: Incoming) -> Reply | None:
    """The reply to a call whose key is saved or in flight. None if the key is free."""
    if (key := incoming.heeded_key) is None:
        return None
    if saved := state.saved.get(key):
        if saved.fingerprint == incoming.fingerprint:
            return _replay(saved, incoming)
        return Reply.refusing(_mismatch(key), run_trial(state.account, incoming).attempted)
    own = state.waiters.get(incoming.id)
    for waiter in state.live_waiters(incoming.at):
        if waiter.key == key and waiter is not own:
            return _conflict(state, waiter, incoming)
    return None


def _replay(saved: SavedReply, incoming: Incoming) -> Reply:
    reply = Reply(
        status=saved.status,
        body=unpack(saved.packed_body),
        outcome=Outcome.REPLAYED,
        headers=dict(
            [NO_RETRY, ("Idempotent-Replayed", "true"), ("Original-Request", saved.request_id)]
        ),
    )
    if saved.cut_until and incoming.at.timestamp() <= saved.cut_until:
        reply.lose()
    return reply


def _mismatch(key: str) -> Refusal:
    return Refusal(
        "Keys for idempotent requests can only be used with the same parameters they were first "
        f"used with. Try using a key other than '{quoted(key)}' if you meant to execute a "
        "different request.",
        error_type="idempotency_error",
    )


def _conflict(state: State, waiter: Waiter, incoming: Incoming) -> Reply:
    waiter.overlapped = True
    in_use = Refusal(
        "There is currently another in-progress request using this idempotency key. "
        "Please try again later.",
        status=409,
        code="idempotency_key_in_use",
    )
    if waiter.fingerprint != incoming.fingerprint:
        return Reply.refusing(in_use, run_trial(state.account, incoming).attempted)
    return Reply(status=in_use.status, body=in_use.body, outcome=Outcome.REPLAYED)
