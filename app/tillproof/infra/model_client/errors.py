"""Why a model gave no usable answer."""

import json
from contextlib import suppress
from enum import StrEnum


class Problem(StrEnum):
    """Each value says what happened, and holds nothing that the provider sent."""

    BAD_KEY = "The model's provider did not accept the key"
    NOT_ALLOWED = "The key is not allowed to use this model"
    NO_CREDIT = "The account at the model's provider has no credit left"
    NOT_FOUND = "The provider has no such model, or nothing at this address"
    RATE_LIMITED = "The model's provider is limiting the rate of requests"
    REJECTED = "The model's provider turned the request down"
    UNSUPPORTED = "This model cannot be asked in this way"
    REDIRECTED = "The provider's address leads elsewhere"
    PROVIDER_FAILED = "The model's provider had an error"
    UNREADABLE = "The answer is not in this provider's format"
    TRUNCATED = "The model's answer was cut short"
    REFUSED = "The model, or its provider's filter, declined to answer"
    EMPTY = "The model answered with nothing"


class ModelError(Exception):
    def __init__(
        self, problem: Problem, *, status: int | None, detail: str = "", tokens: int = 0
    ) -> None:
        super().__init__(problem.value)
        self.problem = problem
        self.status = status
        """None if nothing was sent."""
        self.detail = detail
        """The provider's own words. They may repeat the key, so redact them before showing them."""
        self.tokens = tokens
        """What an unusable answer cost, if the provider said."""


_BY_STATUS = {
    **dict.fromkeys(range(300, 400), Problem.REDIRECTED),
    **dict.fromkeys(range(400, 500), Problem.REJECTED),
    401: Problem.BAD_KEY,
    402: Problem.NO_CREDIT,
    403: Problem.NOT_ALLOWED,
    404: Problem.NOT_FOUND,
    405: Problem.NOT_FOUND,
    429: Problem.RATE_LIMITED,
}
_BY_CODE = {"insufficient_quota": Problem.NO_CREDIT, "model_not_found": Problem.NOT_FOUND}


def checked(status: int, body: bytes) -> bytes:
    """A JSON object without lone surrogates, which the SDKs could read but not send back.

    Raises ModelError for any other response, and for one that reports a failure.
    """
    if not 200 <= status < 300:
        raise _reported(status, body)
    try:
        document = json.loads(body)
        sound = json.dumps(document, ensure_ascii=False).encode(errors="replace")
    except (ValueError, RecursionError):
        raise unreadable(status, body) from None
    if not isinstance(document, dict):
        raise unreadable(status, body)
    # Gateways report a failure behind them with a 200.
    if document.get("error"):
        raise _reported(status, body)
    return sound


def unreadable(status: int, body: bytes) -> ModelError:
    return ModelError(Problem.UNREADABLE, status=status, detail=body.decode(errors="replace"))


def _reported(status: int, body: bytes) -> ModelError:
    problem, detail = _BY_STATUS.get(status, Problem.PROVIDER_FAILED), body.decode(errors="replace")
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        error = json.loads(body)["error"]
        detail = error if isinstance(error, str) else str(error["message"])
        problem = _BY_CODE[error["code"]]
    # Providers quote both ends of a key that they refuse, which no redaction would recognise.
    return ModelError(problem, status=status, detail="" if status == 401 else detail)
