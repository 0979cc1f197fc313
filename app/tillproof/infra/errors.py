"""Expected failures. Each has a stable code, an HTTP status and a message for the user."""

from collections.abc import Mapping, Sequence

from tillproof.core.documents import Mistake


class ServiceError(Exception):
    code: str
    status: int
    headers: Mapping[str, str] = {}


class NotFound(ServiceError):
    """Also the answer for what belongs to another organisation."""

    code, status = "not_found", 404

    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what} in this organisation.")


class InvalidInput(ServiceError):
    code, status = "invalid_input", 422

    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("; ".join(map(str, mistakes)))
        self.mistakes: Sequence[Mistake] = mistakes


class Misconfigured(ServiceError):
    code, status = "misconfigured", 500
