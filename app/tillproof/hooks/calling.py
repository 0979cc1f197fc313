"""One call to one hook."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.factory import line_to
from tillproof.connectors.halting import Halted
from tillproof.connectors.line import Call
from tillproof.connectors.target import Target
from tillproof.core.documents import mistake_from
from tillproof.core.grading.result import ReasonCode

Answer = TypeVar("Answer", bound=BaseModel)
_SHOWN_CHARACTERS = 200


def tell(target: Target, url: str, message: BaseModel) -> bytes:
    """Post `message`, and return the body of a 2xx. Raises AgentFailed."""
    call = Call(
        until=target.turn_deadline(),
        url=url,
        headers={"Content-Type": "application/json"},
        body=message.model_dump_json().encode(),
    )
    with closing(line_to(target)) as line:
        response = target.halt.attend(lambda: line.fetch(call))
    if not 200 <= response.status < 300:
        sent = line.redactor.excerpt(response.body)
        seen = f"It answered HTTP {response.status} with {sent}."
        parts = [seen, target.why_shut_out(response.status)]
        raise AgentFailed(ReasonCode.HOOK_FAILED, " ".join(filter(None, parts)))
    return response.body


def ask(target: Target, url: str, message: BaseModel, answer: type[Answer]) -> Answer:
    try:
        return answer.model_validate_json(tell(target, url, message).strip() or b"{}")
    except ValidationError as error:
        # The body is not quoted, since it may hold a token that we do not yet know to hide.
        mistake = str(mistake_from(error.errors()[0]))[:_SHOWN_CHARACTERS]
        raise AgentFailed(ReasonCode.HOOK_FAILED, f"Its answer is not usable: {mistake}.") from None


@contextmanager
def blaming(hook: str) -> Iterator[None]:
    """Restate a failure as the hook's, so that nobody looks for it in the agent."""
    try:
        yield
    except AgentFailed as failure:
        if isinstance(failure, Halted) or failure.reason.code is ReasonCode.RELAY_LOST:
            raise
        raise AgentFailed(ReasonCode.HOOK_FAILED, f"The {hook} hook failed. {failure}") from None
