"""The twin: a Stripe account as a pure function of its state, a request and the time."""

from tillproof.core.twin.calls import Answer, Pause, Request, Response
from tillproof.core.twin.engine import execute, refuse_late
from tillproof.core.twin.ledger import ledger_of
from tillproof.core.twin.replies import error_response
from tillproof.core.twin.seeding import seed

__all__ = [
    "Answer",
    "Pause",
    "Request",
    "Response",
    "error_response",
    "execute",
    "ledger_of",
    "refuse_late",
    "seed",
]
