"""What a share link's readers must not learn: where the agent is, and what its server leaks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from pydantic import BaseModel

from tillproof.agents.schemas import AgentSettings
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.result import Reason, ReasonCode

Model = TypeVar("Model", bound=BaseModel)
HIDDEN = "[address hidden]"
_URL = re.compile(r'https?://[^\s"\\]+', re.IGNORECASE)
# Any other message can quote an address or an error page. So can that of a code yet to be added.
_HARMLESS = {
    ReasonCode.BY_DESIGN,
    ReasonCode.CUSTOMER_OFF_SCRIPT,
    ReasonCode.CUSTOMER_UNANSWERED,
    ReasonCode.LATE_WRITE,
    ReasonCode.LIVE_KEY,
    ReasonCode.NEVER_SETTLED,
    ReasonCode.NO_HANDOVER_CHANNEL,
    ReasonCode.NOTHING_PASSED,
    ReasonCode.INCOMPLETE_IMPORT,
    ReasonCode.PERMISSION_ENDED,
    ReasonCode.SANDBOX_GAP,
    ReasonCode.STOPPED,
    ReasonCode.TOO_MANY_CALLS,
}
_INSTEAD = {
    ReasonCode.AGENT_NOT_WIRED: "The agent never called its sandbox, so nothing was tested.",
    ReasonCode.AGENT_UNREACHABLE: "The agent could not be reached.",
    ReasonCode.AGENT_TIMEOUT: "The agent did not reply in time.",
    ReasonCode.AGENT_ERROR: "The agent answered with an error.",
    ReasonCode.AGENT_BAD_REPLY: "The agent's answer could not be read.",
    ReasonCode.AGENT_REPLY_TOO_LARGE: "The agent's answer was too large.",
    ReasonCode.HOOK_FAILED: "One of the agent's test hooks failed.",
    ReasonCode.RELAY_LOST: "The connection to the agent was lost.",
    ReasonCode.KEY_REVOKED: "The agent's sandbox key was no longer valid.",
    ReasonCode.UNATTRIBUTED_WRITE: "A write arrived that may have belonged to another attempt.",
    ReasonCode.SERVICE_FAULT: "Tillproof was interrupted. That is not the agent's fault.",
}
_OTHERWISE = "The test could not be completed."
_NOT_SHARED = "The details are not shared."


class Veil:
    def __init__(self, agent: AgentSettings) -> None:
        hosts = sorted(set(_hosts(agent)), key=len, reverse=True)
        self._address = re.compile(
            rf"(?:https?:)?(?://)?(?:{'|'.join(hosts) or '(?!)'})(?::\d+)?(?:/[^\s\"'<>)”]*)?",
            re.IGNORECASE,
        )

    def over(self, model: Model) -> Model:
        return cast(Model, self._hide(model))

    def _hide(self, value: Any) -> Any:
        match value:
            case Reason() if value.code not in _HARMLESS:
                return Reason(code=value.code, message=_INSTEAD.get(value.code, _OTHERWISE))
            case BaseModel():
                fields = {name: self._hide(it) for name, it in value}
                if isinstance(value, Turn) and value.error:
                    fields["error"] = _NOT_SHARED
                return value.model_copy(update=fields)
            case list() | tuple():
                return type(value)(map(self._hide, value))
            case dict():
                return {self._hide(name): self._hide(it) for name, it in value.items()}
        # An enum's member is a string too, and must stay a member.
        return self._address.sub(HIDDEN, value) if type(value) is str else value


def _hosts(agent: AgentSettings) -> Iterator[str]:
    """A pattern for each host that the settings name anywhere."""
    for url in _URL.findall(agent.model_dump_json()):
        with suppress(ValueError):
            host = urlsplit(url).hostname or ""
            if "." in host or ":" in host:
                yield rf"\[?{re.escape(host)}\]?"
                yield re.escape(host.encode("idna").decode())
            elif host:
                # A host such as `agent` is also a word, so it counts only as part of an address.
                yield rf"(?<=//){re.escape(host)}\b|\b{re.escape(host)}(?=:\d)"
