"""What a fixed key answers while it has no sandbox: it reads as an empty account."""

from datetime import datetime

from tillproof.core.twin.account import Account
from tillproof.core.twin.calls import Request, Response
from tillproof.core.twin.engine import DEFECT
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.replies import NO_RETRY, Reply
from tillproof.core.twin.trial import run_trial

# The usual way to check a Stripe key.
_BALANCE = {"object": "balance", "available": [], "pending": [], "livemode": False}


def answer_vacant(request: Request, *, now: datetime) -> Response:
    incoming = Incoming.read(request, now)
    return _reply(incoming).response(incoming)


def _reply(incoming: Incoming) -> Reply:
    if not incoming.is_read:
        reply = Reply.refusing(
            Refusal(
                "This sandbox key works, but no test is using it now, so nothing can be changed. "
                "Launch a run, or test the agent's connection.",
                code="tillproof_no_sandbox",
            )
        )
        reply.headers.update([NO_RETRY])
        return reply
    if incoming.path.rstrip("/") == "/v1/balance":
        return Reply(body=_BALANCE)
    try:
        trial = run_trial(Account(salt="", currency="usd"), incoming)
    except Exception:  # noqa: BLE001 - as a bare 500, our bug would restart every open attempt
        return Reply.refusing(Gap(DEFECT))
    return Reply.refusing(trial.refusal) if trial.refusal else Reply(body=trial.body)
