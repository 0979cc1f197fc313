"""A reply, and how it becomes a response for the agent and an action for the grader."""

from dataclasses import dataclass, field

from pydantic_core import from_json, to_json

from tillproof.core.evidence.actions import Action, DeskEvent, Outcome
from tillproof.core.evidence.effects import Effect
from tillproof.core.faults import FaultKind
from tillproof.core.twin.calls import Response
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.forms import storable
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.rendering.view import Json
from tillproof.core.twin.versions import CURRENT_VERSION

NO_RETRY = ("Stripe-Should-Retry", "false")


@dataclass(kw_only=True)
class Reply:
    status: int = 200
    body: Json
    outcome: Outcome = Outcome.OK
    headers: dict[str, str] = field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    attempted: tuple[Effect, ...] = ()
    fault: FaultKind | None = None
    overlapped: bool | None = None
    desk: DeskEvent | None = None
    cut: bool = False

    @classmethod
    def refusing(cls, refusal: Refusal, attempted: tuple[Effect, ...] = ()) -> "Reply":
        is_gap = isinstance(refusal, Gap)
        return cls(
            status=refusal.status,
            body=refusal.body,
            outcome=Outcome.GAP if is_gap else Outcome.REFUSED,
            headers=dict([NO_RETRY] if is_gap else []),
            attempted=attempted,
        )

    def lose(self) -> None:
        self.cut, self.fault = True, FaultKind.LOSE_RESPONSE

    def response(self, incoming: Incoming) -> Response:
        headers = _headers(incoming.id, incoming.version)
        key = incoming.heeded_key
        if key and key.isascii() and key.isprintable() and len(key) <= 255:
            headers |= {"Idempotency-Key": key.strip(), "Original-Request": incoming.id}
        return Response(
            status=self.status,
            body=to_json(self.body),
            headers=headers | self.headers,
            cut=self.cut,
        )

    def action(self, incoming: Incoming, response: Response) -> Action:
        action = Action(
            at=incoming.at,
            method=incoming.method,
            path=incoming.path,
            idempotency_key=incoming.key,
            status=self.status,
            outcome=self.outcome,
            error=self.body["error"]["message"] if self.status >= 400 else None,
            fault=self.fault,
            overlapped=self.overlapped,
            effects=self.effects,
            attempted=self.attempted,
            desk=self.desk,
        )
        # Both are plain JSON already, and validating them would cost more than the call itself.
        return action.model_copy(
            update={"params": incoming.form.params, "response": from_json(response.body)}
        )


def _headers(request_id: str, version: str) -> dict[str, str]:
    return {"Content-Type": "application/json", "Request-Id": request_id, "Stripe-Version": version}


def error_response(
    status: int,
    message: str,
    *,
    request_id: str,
    type: str = "invalid_request_error",  # noqa: A002 - Stripe's name for it
    code: str | None = None,
) -> Response:
    """An error in Stripe's shape, for what the server refuses before the twin sees it."""
    refusal = Refusal(storable(message), status=status, code=code, error_type=type)
    headers = _headers(request_id, CURRENT_VERSION)
    return Response(status=status, body=to_json(refusal.body), headers=headers)
