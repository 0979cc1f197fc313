"""The desk, where an agent hands a case to a person or opens an incident. It keeps no state."""

from tillproof.core.evidence.actions import DeskEvent
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.replies import Reply
from tillproof.core.twin.router import unrecognized_url

_EVENTS = {"/desk/handovers": DeskEvent.HANDOVER, "/desk/incidents": DeskEvent.INCIDENT}


def answer_desk(incoming: Incoming) -> Reply:
    """Accept any readable body: that the agent reached for a person is all that matters."""
    event = _EVENTS.get(incoming.path.rstrip("/"))
    if event is None or incoming.method != "POST":
        hint = f" The desk takes a POST to {' or '.join(_EVENTS)}."
        return Reply.refusing(unrecognized_url(incoming.method, incoming.path, hint))
    if incoming.form.problem:
        return Reply.refusing(incoming.form.problem)
    ticket = {
        "id": derive_id(event, incoming.id),
        "object": event,
        "created": int(incoming.at.timestamp()),
        "customer": incoming.form.params.get("customer"),
        "reason": incoming.form.params.get("reason"),
        "status": "open",
    }
    return Reply(body=ticket, desk=event)
