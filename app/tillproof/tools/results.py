"""What an agent is told of a call: that it worked, that it was refused, or that nobody knows."""

import json
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from tillproof.core import twin
from tillproof.tools.tool import Json, Tool


class Outcome(StrEnum):
    OK = "ok"
    REFUSED = "refused"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    details: Json

    @property
    def content(self) -> Json:
        return {"outcome": self.outcome.value, **self.details}

    @property
    def text(self) -> str:
        return json.dumps(self.content, ensure_ascii=False)


def refused(message: str) -> Result:
    """For a call that could not be put to the sandbox at all."""
    return Result(Outcome.REFUSED, {"error": {"message": message}})


def unknown(message: str) -> Result:
    error = {"message": f"{message} The call may or may not have taken effect."}
    return Result(Outcome.UNKNOWN, {"error": error})


LOST = unknown("The connection was lost before the answer arrived.")


def result_of(tool: Tool, arguments: Json, response: twin.Response) -> Result:
    if response.cut:
        return LOST
    if response.status == 200:
        replayed = any(name.lower() == "idempotent-replayed" for name in response.headers)
        shown = tool.view(json.loads(response.body))
        return Result(Outcome.OK, {"result": shown, **({"replayed": True} if replayed else {})})
    error = _error(response)
    # Stripe promises nothing after a 5xx, and a 409 means that the same call is still under way.
    if response.status >= 500 or response.status == 409:
        return Result(
            Outcome.UNKNOWN, {"error": error | unknown(error["message"]).details["error"]}
        )
    if missing := tool.missing_from(arguments):
        error["missing_arguments"] = missing
    return Result(Outcome.REFUSED, {"error": error})


def _error(response: twin.Response) -> Json:
    error = {"status": response.status, "message": f"The answer was HTTP {response.status}."}
    # A proxy in front of the sandbox answers in its own way.
    with suppress(ValueError, LookupError, TypeError):
        given = json.loads(response.body)["error"]
        error |= {
            name: given[name] for name in ("type", "code", "param", "message") if name in given
        }
    return error
