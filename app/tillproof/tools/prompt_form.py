"""A prompt's settings as a form, and back."""

from typing import Annotated, Any

from pydantic import StringConstraints

from tillproof.agents.models import Agent, Protocol
from tillproof.agents.protocols.prompt import PromptOptions
from tillproof.agents.schemas import AgentChanges, NewAgent, Url
from tillproof.core.documents import Mistake
from tillproof.infra.addresses import origin_of
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Label, matching
from tillproof.infra.forms import Form
from tillproof.infra.model_client import BASE_URLS, Provider, key_headers

# A turn is several calls to a model, a new account's rate limit is low, and nothing acts late.
_SUITED_TO_A_MODEL: dict[str, Any] = {"timeout_seconds": 180, "concurrency": 4, "settle_seconds": 0}
_TYPE_AGAIN = "Give the key again. It was not saved, and secrets are never shown back."

_Key = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=4000),
    matching(r"[!-~]+", "Paste the key alone, without spaces"),
]


class _Typed(PromptOptions):
    name: Label
    url: Url | None = None
    key: _Key | None = None
    relay_only: bool = False

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(PromptOptions.model_fields))

    @property
    def headers(self) -> dict[str, str]:
        if self.key:
            return key_headers(self.provider, self.key)
        if self.provider is not Provider.COMPATIBLE:
            raise InvalidInput(Mistake("key", "Fill this in"))
        return {}

    @property
    def base_url(self) -> str:
        if url := self.url or BASE_URLS.get(self.provider):
            return url
        raise InvalidInput(Mistake("url", "Give the address of the compatible server"))


def blank() -> Form:
    return Form({"provider": Provider.OPENAI})


def filled(agent: Agent) -> Form:
    url = None if agent.url in BASE_URLS.values() else agent.url
    return Form({"name": agent.name, "url": url, "relay_only": agent.relay_only, **agent.options})


def read_new(form: Form) -> NewAgent:
    typed = _read(form)
    return NewAgent(
        name=typed.name,
        relay_only=typed.relay_only,
        url=typed.base_url,
        protocol=Protocol.PROMPT,
        options=typed.options,
        headers=typed.headers,
        **_SUITED_TO_A_MODEL,
    )


def read_changes(form: Form, agent: Agent) -> AgentChanges:
    """The saved key stays, unless another is given or it would go to another provider."""
    typed = _read(form)
    same_provider = typed.provider == agent.options.get("provider")
    if typed.url == agent.url and not same_provider and typed.provider in BASE_URLS:
        # Left as it was, the address would take the new provider's key to the old one's server.
        raise InvalidInput(Mistake("url", "Empty or change this, as the provider has changed"))
    changes = AgentChanges(
        name=typed.name, relay_only=typed.relay_only, url=typed.base_url, options=typed.options
    )
    if typed.key or not same_provider or not _same_host(typed.base_url, agent.url):
        if agent.sealed_headers and same_provider and not typed.key:
            raise InvalidInput(Mistake("key", "Give the key again when the address changes"))
        changes.headers = typed.headers
    elif agent.sealed_headers and typed.relay_only and not agent.relay_only:
        raise InvalidInput(Mistake("key", "Give the key again to use it through a relay"))
    return changes


def ask_for_key_again(form: Form) -> None:
    """Call on a refused form, which comes back with all that was typed but the key."""
    if form.text("key").strip():
        mistake = form.error("key")
        form.errors["key"] = f"{mistake}. {_TYPE_AGAIN}" if mistake else _TYPE_AGAIN


def _read(form: Form) -> _Typed:
    # Browsers send every line break as CRLF.
    prompt = form.text("system_prompt").replace("\r\n", "\n")
    typed = {"system_prompt": prompt} if prompt.strip() else {}
    ticked = {name: form.checked(name) for name in ("include_rulebook", "relay_only")}
    return form.parse(_Typed, **ticked, **typed)


def _same_host(url: str, saved: str) -> bool:
    try:
        return origin_of(url) == origin_of(saved)
    except ValueError:
        return False
