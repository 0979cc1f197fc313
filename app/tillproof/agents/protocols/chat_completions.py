"""The options of the `openai` protocol: an agent that serves OpenAI's chat completions."""

from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue, StrictBool

from tillproof.agents.headers import HeaderTemplates
from tillproof.agents.protocols.placeholders import OF_A_TURN, named_in
from tillproof.agents.protocols.templates import NO_CREDENTIALS, with_placeholders
from tillproof.infra.fields import Input, Label

_FILLED = with_placeholders(OF_A_TURN)


def _only_further_fields(body: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if ours := sorted(body.keys() & {"messages", "model", "stream"}):
        raise ValueError(f"Tillproof sets {ours[0]} itself; leave it out here")
    return body


class ChatOptions(Input):
    model: Label
    """The name that the agent expects in `model`."""
    stream: StrictBool = False
    system: Annotated[str, Field(max_length=20_000), _FILLED] | None = None
    """A system message to put first, which may hold placeholders."""
    handover_tool: Label | None = None
    """A call to the tool of this name is a handover."""
    body: Annotated[dict[str, JsonValue], _FILLED, AfterValidator(_only_further_fields)] = {}
    """Further fields for each request, which may hold placeholders."""
    headers: Annotated[HeaderTemplates, _FILLED, NO_CREDENTIALS] = {}
    """Further headers, which may hold placeholders. They are not secret."""

    def sent(self, url: str) -> set[str]:
        """The placeholders in the request that carries a turn."""
        return named_in([url, self.system, self.body, dict(self.headers)])
