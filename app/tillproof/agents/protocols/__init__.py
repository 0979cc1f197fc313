"""The options of each protocol, one module a protocol."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import JsonValue, ValidationError

from tillproof.agents.models import Protocol
from tillproof.agents.protocols import json_endpoint, placeholders
from tillproof.agents.protocols.a2a import A2aOptions
from tillproof.agents.protocols.chat_completions import ChatOptions
from tillproof.agents.protocols.json_endpoint import JsonOptions
from tillproof.agents.protocols.prompt import PromptOptions
from tillproof.core.documents import Mistake, mistake_from
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Input


class NativeOptions(Input):
    """The native protocol has none."""


OPTIONS: Mapping[Protocol, type[Input]] = {
    Protocol.NATIVE: NativeOptions,
    Protocol.JSON: JsonOptions,
    Protocol.OPENAI: ChatOptions,
    Protocol.A2A: A2aOptions,
    Protocol.PROMPT: PromptOptions,
}
_IN_THE_URL = {Protocol.JSON: json_endpoint.PLACEHOLDERS, Protocol.OPENAI: placeholders.OF_A_TURN}
_MAX_BYTES, _MAX_DEPTH = 500_000, 20


def checked_options(
    protocol: Protocol, options: Mapping[str, JsonValue], *, url: str
) -> dict[str, JsonValue]:
    """The options as they are stored. Raises InvalidInput."""
    _require_storable(dict(options))
    try:
        parsed = OPTIONS[protocol].model_validate(options)
    except ValidationError as error:
        raise InvalidInput(*(_within(mistake_from(it)) for it in error.errors())) from None
    mistakes = list(_in_url(protocol, url))
    if isinstance(parsed, JsonOptions):
        mistakes += map(_within, parsed.conflicts(url))
    if mistakes:
        raise InvalidInput(*mistakes)
    return parsed.model_dump(mode="json", exclude_unset=True)


def sends_request_id(protocol: Protocol, options: Mapping[str, JsonValue], url: str = "") -> bool:
    """Whether the agent can tell a turn that is delivered again from a new one."""
    if protocol is Protocol.JSON:
        return "request_id" in JsonOptions.model_validate(options).sent(url)
    if protocol is Protocol.OPENAI:
        return "request_id" in ChatOptions.model_validate(options).sent(url)
    return protocol in (Protocol.NATIVE, Protocol.A2A)


def _in_url(protocol: Protocol, url: str) -> Iterator[Mistake]:
    if protocol in _IN_THE_URL:
        try:
            placeholders.check(url, _IN_THE_URL[protocol])
        except ValueError as error:
            yield Mistake("url", str(error))
    elif placeholders.named_in(url):
        yield Mistake("url", f"The {protocol} protocol fills no placeholders in the URL")


def _within(mistake: Mistake) -> Mistake:
    return replace(mistake, field=f"options.{mistake.field}".removesuffix("."))


def _require_storable(options: JsonValue) -> None:
    if _is_deeper(options, _MAX_DEPTH):
        raise InvalidInput(
            Mistake("options", f"They are nested too deeply: over {_MAX_DEPTH} levels")
        )
    try:
        stored = json.dumps(options, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise InvalidInput(Mistake("options", "They hold a broken character or number")) from None
    if len(stored) > _MAX_BYTES:
        raise InvalidInput(Mistake("options", f"They may be at most {_MAX_BYTES:,} bytes"))


def _is_deeper(value: JsonValue, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(item, depth - 1) for item in items)
