"""An agent's settings as a form, and back."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from tillproof.agents.models import Agent
from tillproof.agents.pasted_headers import read_headers
from tillproof.agents.schemas import AgentChanges, Headers, NewAgent, Url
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
_DEFAULTS = {name: NewAgent.model_fields[name].default for name in ADVANCED}
_DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}")
_PASTE_AGAIN = "Paste the headers again. They were not saved, and secrets are never shown back."

_Pasted = Annotated[Headers, BeforeValidator(read_headers)]


class _New(NewAgent):
    headers: _Pasted = {}


class _SampleChanges(AgentChanges):
    name: Label
    headers: _Pasted = {}


class _Changes(_SampleChanges):
    url: Url


def blank() -> Form:
    return Form(_DEFAULTS)


def filled(agent: Agent) -> Form:
    return Form({name: getattr(agent, name) for name in ("name", "url", *ADVANCED)})


def read_new(form: Form) -> NewAgent:
    return form.parse(_New, **_implied(form))


def read_changes(form: Form, agent: Agent) -> AgentChanges:
    """The saved headers stay unless others are pasted, or their removal is ticked."""
    headers = {"headers": form.text("headers")} if form.checked("remove_headers") else {}
    return form.parse(_SampleChanges if agent.sample else _Changes, **_implied(form), **headers)


def ask_for_headers_again(form: Form) -> None:
    """Call on a refused form, which comes back with all that was typed but them."""
    if form.text("headers").strip():
        mistake = form.error("headers")
        others = {name: it for name, it in form.errors.items() if not name.startswith("headers")}
        form.errors = others | {
            "headers": f"{mistake}. {_PASTE_AGAIN}" if mistake else _PASTE_AGAIN
        }


def _implied(form: Form) -> dict[str, Any]:
    """What an emptied field, an unticked box or a decimal comma means."""
    emptied = {name: it for name, it in _DEFAULTS.items() if not form.text(name).strip()}
    seconds = {
        name: form.text(name).replace(",", ".")
        for name in ("timeout_seconds", "settle_seconds")
        if _DECIMAL_COMMA.fullmatch(form.text(name).strip())
    }
    return emptied | seconds | {"has_handover": form.checked("has_handover")}
