"""The native agent protocol: one POST a turn."""

import json
from typing import Any

from pydantic import BaseModel, StrictBool, StrictStr, ValidationError, field_validator

from tillproof.connectors import answers, sending, values
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.line import Call, Line
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.transport import HttpReply
from tillproof.core.documents import mistake_from
from tillproof.core.evidence.transcript import Claim, Reply
from tillproof.core.grading.result import ReasonCode

_EXPECTED = 'Answer each turn with JSON such as {"reply": "…"}.'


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


def turn_of(context: Context, message: Message) -> dict[str, Any]:
    return _in_every_turn(context) | _in_this_turn(message)


def _in_every_turn(context: Context) -> dict[str, Any]:
    constant = values.of_conversation(context)
    if variables := constant.pop("variables"):
        constant["context"] = variables
    return constant


def _in_this_turn(message: Message) -> dict[str, Any]:
    return {
        "request_id": message.request_id,
        "message": message.text,
        "messages": values.chat(message),
    }


class NativeConnector:
    def __init__(self, line: Line) -> None:
        self._line = line

    def open(self, context: Context) -> None:
        # The policy is most of each turn, and is encoded once.
        self._opening = json.dumps(_in_every_turn(context)).removesuffix("}")

    def send(self, message: Message) -> Reply:
        rest = json.dumps(_in_this_turn(message)).removeprefix("{")
        call = Call(
            until=self._line.target.turn_deadline(),
            headers={**values.JSON_HEADERS, "Idempotency-Key": message.request_id},
            body=f"{self._opening}, {rest}".encode(),
            id=message.request_id,
        )
        with sending.deliver(self._line, call, message) as response:
            answer = _read(response.read(), self._line.redactor)
        return answers.reply_of(
            self._line, answer.reply, handover=bool(answer.handover), claims=answer.claims or ()
        )

    def close(self) -> None:
        self._line.close()


def _read(response: HttpReply, redactor: Redactor) -> _Answer:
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
    raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, message, status=response.status)
