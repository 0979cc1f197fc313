"""Asking an organisation's model. Call these with no transaction open, and no event loop."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, cast
from uuid import UUID

from pydantic import BaseModel, ValidationError

from tillproof.core.documents import mistake_from
from tillproof.inference.calling import Call
from tillproof.inference.errors import Cause, NoAnswer
from tillproof.inference.schemas import ModelTested
from tillproof.inference.service import route_of
from tillproof.infra import model_client, rate_limits
from tillproof.infra.database import tenant_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.model_client import ModelError, Problem, Question
from tillproof.infra.shares import WaitingRoom

Answer = TypeVar("Answer", bound=BaseModel | str)
_MISTAKES_TOLD = 8
_MISTAKE_CHARACTERS = 1500
_SCHEMA_NOT_TAKEN = (Problem.REJECTED, Problem.UNSUPPORTED)


def ask_for(
    organisation_id: UUID,
    output_type: type[Answer],
    *,
    purpose: str,
    system: str,
    prompt: str,
    max_output_tokens: int,
    deadline_seconds: float,
    repairs: int = 1,
    check: Callable[[Answer], object] | None = None,
) -> Answer:
    """The model's answer, as a pydantic model or as `str`. Raises NoAnswer.

    An answer that does not fit the type, or for which `check` raises ValueError, goes back to the
    model with the reason, `repairs` times at most. The deadline covers those, and waiting out 429s.
    `max_output_tokens` includes whatever reasoning the model does first.
    """
    with tenant_session(organisation_id) as session:
        route = route_of(session)
    model_client.load(route.provider)
    until = time.monotonic() + deadline_seconds
    schema = output_type.model_json_schema() if issubclass(output_type, BaseModel) else None
    if schema:
        system += f"\n\nAnswer with one JSON object alone, of this schema:\n{json.dumps(schema)}"
    question = Question(
        model=route.model,
        system=system,
        history=[prompt],
        max_output_tokens=max_output_tokens,
        answer_schema=schema,
    )
    while True:
        try:
            completion = Call(organisation_id, route, question, purpose, until).ask()
        except NoAnswer as error:
            problem = error.__cause__.problem if isinstance(error.__cause__, ModelError) else None
            if not (question.answer_schema and problem in _SCHEMA_NOT_TAKEN):
                # The cause holds the provider's own words, which no log should get.
                raise error from None
            # Not every server can be held to a schema. The instructions have it too.
            question = replace(question, answer_schema=None)
            continue
        try:
            answer = _parsed(output_type, completion.text)
            if check:
                check(answer)
        except ValueError as error:
            wrong = _in_words(error)
        else:
            return answer
        if repairs <= 0:
            raise NoAnswer(Cause.INVALID, f"The model's answer could not be used. {wrong}")
        repairs -= 1
        again = f"That answer could not be used. {wrong}\nGive the whole answer again, corrected."
        question = replace(question, history=[prompt, completion, again])


class TooManyAtOnce(ServiceError):
    code, status = "model_tests_busy", 429
    headers = {"Retry-After": "10"}

    def __init__(self) -> None:
        super().__init__("Other tests of the model are still under way. Try again in a moment.")


_room = WaitingRoom(usual=16, each=2, refusal=TooManyAtOnce)


async def try_model(organisation_id: UUID) -> ModelTested:
    """Ask for one word, to see that the address, key and name are right. Raises NoAnswer."""
    return await _room.run(organisation_id, lambda: _try_model(organisation_id))


def _try_model(organisation_id: UUID) -> ModelTested:
    rate_limits.spend("tests of the model", str(organisation_id), "10/minute")
    with tenant_session(organisation_id) as session:
        route = route_of(session)
    model_client.load(route.provider)
    began = time.monotonic()
    try:
        ask_for(
            organisation_id,
            str,
            purpose="test",
            system="Answer in one word.",
            prompt="Say hello.",
            max_output_tokens=64,
            deadline_seconds=30,
        )
    except NoAnswer as error:
        # A model that reasons may use so few tokens up before it says anything.
        if error.cause is not Cause.TRUNCATED:
            raise
    return ModelTested(model=route.model, seconds=round(time.monotonic() - began, 1))


def _parsed(output_type: type[Answer], text: str) -> Answer:
    if not issubclass(output_type, BaseModel):
        return cast(Answer, text.strip())
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        raise ValueError("It is not a JSON object.")
    # Models like to put a code fence or a sentence around it.
    return cast(Answer, output_type.model_validate_json(text[start : end + 1]))


def _in_words(error: ValueError) -> str:
    text = str(error)
    if isinstance(error, ValidationError):
        text = "; ".join(str(mistake_from(it)) for it in error.errors()[:_MISTAKES_TOLD])
    return "".join(it if it.isprintable() else " " for it in text[:_MISTAKE_CHARACTERS])
