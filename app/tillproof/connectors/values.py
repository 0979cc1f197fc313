"""What an agent may be told, by the names that placeholders and the native protocol share."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urljoin, urlsplit

from pydantic import JsonValue

from tillproof.agents.protocols.placeholders import NoSuchVariable, spelt
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.core.grading.result import ReasonCode

JSON_HEADERS = {"Content-Type": "application/json"}


def of_conversation(context: Context) -> dict[str, JsonValue]:
    return {
        "conversation_id": context.conversation_id,
        "customer": context.customer.model_dump(include={"id", "email", "name", "timezone"}),
        "policy": context.policy.model_dump(mode="json"),
        "sandbox": {
            "api_base": context.sandbox.api_base,
            "api_key": context.sandbox.api_key,
            "mcp_url": context.sandbox.mcp_url,
        },
        "variables": dict(context.variables),
    }


def of_turn(message: Message) -> dict[str, JsonValue]:
    return {
        "request_id": message.request_id,
        "message": message.text,
        "messages": chat(message),
        "history": chat(message)[:-1],
    }


def chat(message: Message) -> list[JsonValue]:
    """The whole conversation, ending with this message."""
    earlier: list[JsonValue] = [
        {"role": role, "content": content}
        for exchange in message.history
        for role, content in zip(("user", "assistant"), exchange, strict=True)
    ]
    return [*earlier, {"role": "user", "content": message.text}]


def on_own_host(own: str, named: str) -> str:
    """An address that an agent names, kept on the host that its owner gave.

    So no agent can send Tillproof, or the credentials, elsewhere. Behind a proxy or a relay, the
    host that an agent believes to be its own is wrong anyway.
    """
    home = urlsplit(own)
    try:
        place = urlsplit(urljoin(own, named))
    except ValueError:
        message = "The agent named an address that is not a URL."
        raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, message, fix="Correct it there.") from None
    return home._replace(path=place.path, query=place.query, fragment="").geturl()


@contextmanager
def filling() -> Iterator[None]:
    try:
        yield
    except NoSuchVariable as missing:
        raise AgentFailed(
            ReasonCode.HOOK_FAILED,
            f"The agent's settings use {spelt(str(missing))}, which no set-up hook gave.",
            fix="Have the hook answer with it in `variables`, or take the placeholder out.",
        ) from None
