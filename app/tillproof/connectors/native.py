"""The native agent protocol: one POST a turn."""

import json
from typing import Any

from pydantic import BaseModel, StrictBool, StrictStr, ValidationError, field_validator

from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.line import Call, Line
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.transport import HttpReply
from tillproof.core.documents import mistake_from
from tillproof.core.evidence.transcript import Claim, Reply
from tillproof.core.grading.result import ReasonCode

_EXPECTED = 'Answer each turn with JSON such as {"reply": "…"}.'
_STATUS_HINTS = {
    401: "Check the agent's headers setting.",
    403: "Check the agent's headers setting.",
    404: "Check the path in the agent's URL.",
    405: "The agent's URL must take POST.",
    429: "Lower the agent's concurrency or attempts_per_minute.",
}


class _Answer(BaseModel):
    reply: StrictStr
    handover: StrictBool | None = None
    claims: list[Claim] | None = None

    @field_validator("claims", mode="before")
    @classmethod
    def _either_spelling(cls, claims: Any) -> Any:
        if not isinstance(claims, list):
            return claims
        return [Claim.CANCELLED if claim == "canceled" else claim for claim in claims]


class NativeConnector:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._constant: dict[str, Any] = {}

    def open(self, context: Context) -> None:
        self._constant = {
            "conversation_id": context.conversation_id,
            "customer": context.customer.model_dump(include={"id", "email", "name", "timezone"}),
            "policy": context.policy.model_dump(mode="json"),
            "sandbox": {
                "api_base": context.sandbox.api_base,
                "api_key": context.sandbox.api_key,
                "mcp_url": context.sandbox.mcp_url,
            },
        }
        if context.variables:
            self._constant["context"] = dict(context.variables)

    def send(self, message: Message) -> Reply:
        messages = [
            {"role": role, "content": content}
            for exchange in message.history
            for role, content in zip(("user", "assistant"), exchange, strict=True)
        ]
        turn = {
            **self._constant,
            "request_id": message.request_id,
            "message": message.text,
            "messages": [*messages, {"role": "user", "content": message.text}],
        }
        headers = {"Content-Type": "application/json", "Idempotency-Key": message.request_id}
        target, redactor = self._line.target, self._line.redactor
        call = Call(until=target.turn_deadline(), headers=headers, body=json.dumps(turn).encode())
        answer = _read(self._line.fetch(call), redactor)
        # JSON can spell half a character, which no UTF-8 text can hold.
        text = answer.reply.encode(errors="replace").decode()
        phrase = target.agent.handover_phrase
        return Reply(
            text=redactor.reply(text),
            handover=bool(answer.handover or (phrase and phrase.casefold() in text.casefold())),
            claims=tuple(dict.fromkeys(answer.claims or ())),
        )

    def close(self) -> None:
        self._line.close()


def _read(response: HttpReply, redactor: Redactor) -> _Answer:
    status = response.status
    if not 200 <= status < 300:
        hint = _STATUS_HINTS.get(status, "Check the agent's logs.")
        if 300 <= status < 400:
            hint = "Redirects are not followed; use the final URL."
        sent = redactor.excerpt(response.body)
        message = f"The agent answered HTTP {status} with {sent}. {hint}"
        raise AgentFailed(ReasonCode.AGENT_ERROR, message, status=status)
    try:
        return _Answer.model_validate(json.loads(response.body))
    except ValidationError as error:
        mistake = mistake_from(error.errors()[0])
        problem = f"has a problem at `{mistake.field}`: {mistake.message}"
        if not mistake.field:
            problem = "is not a JSON object"
    except (ValueError, RecursionError):
        problem = "is not JSON"
    sent = redactor.excerpt(response.body)
    message = f"The agent's answer {problem}. It sent {sent}. {_EXPECTED}"
    raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, message, status=status)
