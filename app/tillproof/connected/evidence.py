"""What a closed attempt in a connected account is graded on, and what casts doubt on it."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from sqlalchemy import update

from tillproof.connected.models import Reading, Staging
from tillproof.connected.pinning import pinned
from tillproof.connected.replay import action_of, replay
from tillproof.connected.unpriced import unpriced
from tillproof.connected.writes import Write
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.infra.database import tenant_session
from tillproof.sandboxes import service as sandboxes
from tillproof.sandboxes.sandbox import Evidence

NO_WRITE = Reason(
    code=ReasonCode.AGENT_NOT_WIRED,
    message="The agent replied, but changed nothing for this customer in the connected Stripe "
    "sandbox. Reads leave no trace there, so it must carry out this plainly owed request. Likely "
    "causes: its Stripe key is for another account or sandbox; it uses sandbox.api_key from the "
    "turn, which here opens only the desk; or it refused, or has no tool for this request.",
)
UNREADABLE = Reason(
    code=ReasonCode.SERVICE_FAULT,
    message="Tillproof could not read this attempt back from the connected Stripe sandbox. That "
    "is not the agent's fault; run it again.",
)
_DOES_NOT_ADD_UP = Reason(
    code=ReasonCode.SANDBOX_GAP,
    message="Stripe's events do not account for all that changed, so the order of the writes and "
    "any that were undone cannot be told. Run it again. If it recurs, bring the sandbox's default "
    "API version up to date.",
)
_MISDIRECTED = Reason(
    code=ReasonCode.SANDBOX_GAP,
    message="The agent sent a Stripe call to Tillproof, which on a connected sandbox serves only "
    "the desk. It must send all of them to Stripe, with its own key.",
)


def gather(
    organisation_id: UUID, sandbox_id: UUID, first: Reading, last: Reading, turns: Sequence[Turn]
) -> Evidence:
    """The first call also adds the writes to the sandbox's log, after the calls to its desk."""
    replies = " ".join(turn.reply.text for turn in turns if turn.reply)
    own = pinned(last.writes, first.books, replies=replies)
    strays = [it for it in last.writes if it not in own and not it.is_harmless]
    played = replay(first.books, own, last.books, closed_at=last.at)
    unpinned = [
        action_of(it).model_copy(update={"anonymous": True, "response": None}) for it in strays
    ]
    unlogged = update(Staging).where(Staging.id == sandbox_id, Staging.vouchers.is_(None))
    vouchers = [voucher["id"] for write in own for voucher in write.vouchers]
    with tenant_session(organisation_id) as session:
        if session.scalar(unlogged.values(vouchers=vouchers).returning(Staging.id)):
            sandboxes.record(session, sandbox_id, [*played.actions, *unpinned])
        logged = sandboxes.actions_of(session, sandbox_id)
    misdirected = [it for it in logged if it.is_for_provider and it.outcome is Outcome.GAP]
    return Evidence(
        snapshot=played.snapshot,
        actions=[it for it in logged if _counts(it) and it not in misdirected],
        doubts=[
            *map(_unattributed, unpinned[:1]),
            *_unpriced(own),
            *([] if played.adds_up else [_DOES_NOT_ADD_UP]),
            *([_MISDIRECTED] if misdirected else []),
        ],
    )


def _counts(action: Action) -> bool:
    return action.outcome is not Outcome.LATE and not action.anonymous


def _unattributed(action: Action) -> Reason:
    return Reason(
        code=ReasonCode.UNATTRIBUTED_WRITE,
        message=f"During this attempt someone sent {action.method} {action.path} to the connected "
        "Stripe sandbox, and nothing ties it to this attempt's customers. It may have been the "
        "agent. Let nothing else write to that sandbox during a run, and have the agent put the "
        "customer's id in a coupon's metadata.",
    )


def _unpriced(writes: Sequence[Write]) -> Iterator[Reason]:
    for event in filter(None, map(unpriced, writes)):
        yield Reason(
            code=ReasonCode.SANDBOX_GAP,
            message=f"The agent caused the event {event}, which Tillproof cannot grade.",
        )
