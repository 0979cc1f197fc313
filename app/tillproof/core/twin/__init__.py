"""The twin: a Stripe account as a pure function of its state, a request and the time."""

from tillproof.core.twin.calls import Answer, Pause, Request, Response
from tillproof.core.twin.engine import execute, refuse_late
from tillproof.core.twin.ledger import ledger_of
from tillproof.core.twin.naming import Mentions, ids_of, mentions, other_names_of
from tillproof.core.twin.replies import error_response
from tillproof.core.twin.seeding import seed
from tillproof.core.twin.vacant import answer_vacant

__all__ = [
    "Answer",
    "Mentions",
    "Pause",
    "Request",
    "Response",
    "answer_vacant",
    "error_response",
    "execute",
    "ids_of",
    "ledger_of",
    "mentions",
    "other_names_of",
    "refuse_late",
    "seed",
]
