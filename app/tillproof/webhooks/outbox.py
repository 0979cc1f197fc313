from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from sqlalchemy.orm import Session


class EventType(StrEnum):
    RUN_COMPLETED = "run.completed"
    RUN_AMENDED = "run.amended"
    USAGE_WARNING = "usage.warning"
    USAGE_LIMIT_REACHED = "usage.limit_reached"
    TEST = "webhook.test"


def announce(session: Session, kind: EventType, data: Mapping[str, Any], *, summary: str) -> None:
    """Owe an event to each endpoint that takes it. It is sent only if the transaction commits.

    `data` is JSON, with a `url` for people to open. `summary` is one plain sentence, for Slack.
    """
