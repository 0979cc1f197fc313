"""An agent's settings as a form, and back."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator

from tillproof.agents import protocol_form
from tillproof.agents.headers import Headers
from tillproof.agents.models import Agent, Protocol
from tillproof.agents.pasted_curl import Draft
from tillproof.agents.pasted_headers import read_headers
from tillproof.agents.presets import Preset
from tillproof.agents.schemas import AgentChanges, NewAgent, Url
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Label
from tillproof.infra.forms import Form

ADVANCED = (
    "timeout_seconds",
    "settle_seconds",
    "concurrency",
    "attempts_per_minute",
    "has_handover",
    "handover_phrase",
)
_SWITCHES = ("relay_only", "fixed_keys", "connected_sandbox")
_DEFAULTS = {name: NewAgent.model_fields[name].default for name in ADVANCED}
_DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}")
_PASTE_AGAIN = "Paste the headers again. They were not saved, and secrets are never shown back."

Settings = TypeVar("Settings")
_Pasted = Annotated[Headers, BeforeValidator(read_headers)]


class _New(NewAgent):
    headers: _Pasted = {}


class _SampleChanges(AgentChanges):
    name: Label
    headers: _Pasted = {}


class _Changes(_SampleChanges):
    url: Url


def blank(preset: Preset | None = None) -> Form:
    protocol, options = (Protocol.JSON, preset.options) if preset else (Protocol.NATIVE, {})
    return Form(_DEFAULTS | protocol_form.values_of(protocol, options))


def drafted(draft: Draft) -> Form:
    pasted = {"url": draft.url, "headers": "\n".join(draft.headers)}
    return Form(_DEFAULTS | protocol_form.values_of(draft.protocol, draft.options) | pasted)


def filled(agent: Agent) -> Form:
    own = {name: getattr(agent, name) for name in ("name", "url", *_SWITCHES, *ADVANCED)}
    return Form(own | protocol_form.values_of(agent.protocol, agent.options))


def read_new(form: Form) -> NewAgent:
    return _whole(form, form.parse(_New, **_implied(form), **_connection(form, None)))


def read_changes(form: Form, agent: Agent) -> AgentChanges:
    """The saved headers stay unless others are pasted, or their removal is ticked."""
    headers = {"headers": form.text("headers")} if form.checked("remove_headers") else {}
    if agent.sample or agent.protocol is Protocol.PROMPT:
        return form.parse(_SampleChanges, **_implied(form), **headers)
    return _whole(
        form, form.parse(_Changes, **_implied(form), **headers, **_connection(form, agent))
    )


def ask_for_headers_again(form: Form) -> None:
    """Call on a refused form, which comes back with all that was typed but them."""
    if form.text("headers").strip():
        mistake = form.error("headers")
        others = {name: it for name, it in form.errors.items() if not name.startswith("headers")}
        form.errors = others | {
            "headers": f"{mistake}. {_PASTE_AGAIN}" if mistake else _PASTE_AGAIN
        }


def _connection(form: Form, agent: Agent | None) -> dict[str, Any]:
    """The protocol and its switches, if the form had them. Mistakes are left on the form."""
    if not (chosen := form.text("protocol")):
        return {}
    read: dict[str, Any] = {name: form.checked(name) for name in _SWITCHES}
    with form:
        if chosen not in protocol_form.CHOICES:
            raise InvalidInput(Mistake("protocol", "Choose one from the list"))
        saved = agent.options if agent and agent.protocol == chosen else {}
        read["options"] = protocol_form.read(form, Protocol(chosen), saved)
    return read


def _whole(form: Form, settings: Settings) -> Settings:
    """Refuse only now, so that the mistakes in every part of the form show at once."""
    if form.errors:
        raise InvalidInput
    return settings


def _implied(form: Form) -> dict[str, Any]:
    """What an emptied field, an unticked box or a decimal comma means."""
    emptied = {name: it for name, it in _DEFAULTS.items() if not form.text(name).strip()}
    seconds = {
        name: form.text(name).replace(",", ".")
        for name in ("timeout_seconds", "settle_seconds")
        if _DECIMAL_COMMA.fullmatch(form.text(name).strip())
    }
    return emptied | seconds | {"has_handover": form.checked("has_handover")}
