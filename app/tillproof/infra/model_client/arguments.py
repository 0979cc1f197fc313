"""A tool call's arguments, which a model writes and so may be anything."""

import json

from pydantic import JsonValue

from tillproof.infra.model_client.messages import Json


def read_arguments(given: JsonValue) -> Json | None:
    if isinstance(given, str):
        try:
            given = json.loads(given.strip() or "{}")
        except (ValueError, RecursionError):
            return None
    if given is None:
        return {}
    return given if isinstance(given, dict) else None
