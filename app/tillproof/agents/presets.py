"""Starting points for the settings of a JSON endpoint."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

SANDBOX = {"api_base": "{{sandbox.api_base}}", "api_key": "{{sandbox.api_key}}"}
_TOLD = {"customer_id": "{{customer.id}}", "sandbox": SANDBOX}
_ONE_MESSAGE = {"message": "{{message}}", "conversation_id": "{{conversation_id}}", **_TOLD}


@dataclass(frozen=True)
class Preset:
    title: str
    options: Mapping[str, Any]


PRESETS = {
    "message": Preset("One message at a time", {"body": _ONE_MESSAGE, "reply_path": "reply"}),
    "history": Preset(
        "The whole conversation",
        {"body": {"messages": "{{messages}}", **_TOLD}, "reply_path": "messages.-1.content"},
    ),
    "session": Preset(
        "It issues a session id",
        {
            "body": {"message": "{{message}}", "session_id": "{{session_id}}", **_TOLD},
            "reply_path": "reply",
            "session_path": "session_id",
        },
    ),
    "stream": Preset("It streams", {"body": _ONE_MESSAGE, "reply_path": "delta", "stream": {}}),
    "poll": Preset(
        "It starts a job",
        {
            "body": _ONE_MESSAGE,
            "reply_path": "reply",
            "poll": {"url": "/jobs/{{job_id}}", "id_path": "id", "status_path": "status"},
        },
    ),
}
