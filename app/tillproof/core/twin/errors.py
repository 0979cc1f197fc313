"""The two ways in which a call fails: Stripe would refuse it, or the twin cannot play it."""

from typing import Any

GAP_CODE = "tillproof_unsupported"


class Refusal(Exception):
    """An error in Stripe's shape."""

    def __init__(
        self,
        message: str,
        *,
        status: int = 400,
        code: str | None = None,
        param: str | None = None,
        error_type: str = "invalid_request_error",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.param = param
        self.error_type = error_type

    @property
    def body(self) -> dict[str, Any]:
        error = {"type": self.error_type, "message": self.message}
        if self.code:
            error["code"] = self.code
        if self.code and not self.code.startswith("tillproof_"):
            error["doc_url"] = f"https://stripe.com/docs/error-codes/{self.code.replace('_', '-')}"
        if self.param:
            error["param"] = self.param
        return {"error": error}


class Gap(Refusal):
    """Stripe has this and the twin does not."""

    def __init__(self, what: str, *, param: str | None = None) -> None:
        super().__init__(
            f"The Tillproof sandbox does not support {what}. This is a limit of the sandbox, "
            "not a mistake by the agent. Nothing was changed.",
            code=GAP_CODE,
            param=param,
        )


def unknown_param(param: str) -> Refusal:
    name = quoted(param)
    return Refusal(f"Received unknown parameter: {name}", code="parameter_unknown", param=name)


def no_upcoming_invoice(customer_id: str) -> Refusal:
    message = f"No upcoming invoices for customer: {customer_id}"
    return Refusal(message, status=404, code="invoice_upcoming_none")


def missing_param(param: str) -> Refusal:
    return Refusal(f"Missing required param: {param}.", code="parameter_missing", param=param)


def only_one_of(first: str, second: str) -> Refusal:
    return Refusal(
        f"You may only specify one of these parameters: {first}, {second}.",
        code="parameters_exclusive",
        param=first,
    )


def quoted(value: object) -> str:
    """A caller's value, short enough to stand in a message."""
    text = str(value)
    return text if len(text) <= 200 else f"{text[:200]}…"
