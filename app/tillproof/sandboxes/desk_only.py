"""What a sandbox whose account is elsewhere answers to a Stripe call."""

from datetime import datetime

from tillproof.core import twin
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.twin.forms import storable

_MESSAGE = (
    "This agent is set to use a connected Stripe sandbox, so this key opens only the desk. "
    "Send Stripe calls to Stripe, with the agent's own key."
)


def refuse(request: twin.Request, *, now: datetime, closed: bool) -> twin.Answer:
    action = Action(
        at=now,
        method=request.method,
        path=storable(request.path),
        status=400,
        outcome=Outcome.LATE if closed else Outcome.GAP,
        error=_MESSAGE,
    )
    response = twin.error_response(400, _MESSAGE, request_id=request.id, code="tillproof_desk_only")
    return twin.Answer(state=None, busy_until=None, response=response, action=action)
