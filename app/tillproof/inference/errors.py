"""The one error that asking a model raises."""

from enum import StrEnum

from tillproof.infra.errors import ServiceError


class Cause(StrEnum):
    NOT_SET_UP = "model_not_set_up"
    BUDGET_SPENT = "token_limit_reached"
    RATE_LIMITED = "model_rate_limited"
    TIMED_OUT = "model_timed_out"
    UNAVAILABLE = "model_unavailable"
    """The address, the key, the model's name or the provider is at fault."""
    REFUSED = "model_refused"
    TRUNCATED = "model_answer_truncated"
    INVALID = "model_answer_invalid"


_STATUS = {Cause.NOT_SET_UP: 409, Cause.BUDGET_SPENT: 402}


class NoAnswer(ServiceError):
    """Its text is fit to show and to store: it says what to do, and holds no key."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause, self.code, self.status = cause, cause.value, _STATUS.get(cause, 502)


def not_set_up() -> NoAnswer:
    return NoAnswer(
        Cause.NOT_SET_UP,
        "No model is set up. Add a key for OpenAI, Anthropic or a compatible server under "
        "Settings, Models, or with PUT /api/v1/model.",
    )
