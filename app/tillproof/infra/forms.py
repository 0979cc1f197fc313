"""Forms. One that is refused is shown again with all that was typed, and each mistake in place."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError

from tillproof.core.documents import InvalidDocument, Mistake, mistake_from
from tillproof.infra.errors import InvalidInput, ServiceError

Model = TypeVar("Model", bound=BaseModel)
# Other failures, such as 403 and 404, are not about the form, and get a page of their own.
_SHOWN_ON_THE_FORM = (400, 401, 402, 409, 422, 429, 502)
_NOT_A_NUMBER = "Enter a number, in digits"
_PLAINER = {
    "missing": "Fill this in",
    "int_parsing": "Enter a whole number, in digits",
    "float_parsing": _NOT_A_NUMBER,
    "finite_number": _NOT_A_NUMBER,
    "uuid_parsing": "Choose one from the list",
    "enum": "Choose one from the list",
}


class Form:
    """A form's values and mistakes. As a context, it catches mistakes and refusals:

    with form, caller.session() as session:
        service.create(session, form.parse(New))
        return redirect("/things", "Saved.")
    return render(request, "things/new.html", form=form, status=form.status)
    """

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self._values = {name: _texts(value) for name, value in (values or {}).items()}
        self.errors: dict[str, str] = {}
        """By field. A refusal of the whole form is under the empty name."""
        self.mistakes: list[Mistake] = []
        """All of them, with their lines where a file or a text has lines."""
        self.status = 200
        self.code: str | None = None
        self.headers: Mapping[str, str] = {}
        """Those of a refusal, such as Retry-After. `render` sends them with the page."""

    def text(self, name: str) -> str:
        return self._values[name][-1] if self._values.get(name) else ""

    def every(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def checked(self, name: str) -> bool:
        return bool(self.text(name))

    def error(self, name: str) -> str | None:
        """The first mistake in a field or in a part of it."""
        within = (it for field, it in self.errors.items() if f"{field}.".startswith(f"{name}."))
        return next(within, None)

    def parse(self, model: type[Model], /, **given: Any) -> Model:
        """Read the model's fields from the form, leaving out blank ones. `given` comes first."""
        typed = {name: self.text(name) for name in model.model_fields if self.text(name).strip()}
        return model.model_validate(typed | given, strict=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        match error:
            case ValidationError():
                self._refuse(map(_mistake, error.errors()))
            case InvalidInput() | InvalidDocument():
                self._refuse(error.mistakes)
            case ServiceError() if error.status in _SHOWN_ON_THE_FORM:
                self.errors[""], self.status, self.code = str(error), error.status, error.code
                self.headers = error.headers
            case _:
                return False
        return True

    def _refuse(self, mistakes: Iterable[Mistake]) -> None:
        self.status, self.code = InvalidInput.status, InvalidInput.code
        for mistake in mistakes:
            self.mistakes.append(mistake)
            self.errors.setdefault(mistake.field, mistake.message)


def _texts(value: Any) -> list[str]:
    if isinstance(value, list | tuple | set | frozenset):
        return [str(item) for item in value]
    if value is None or value is False:
        return []
    return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]


def _mistake(error: Mapping[str, Any]) -> Mistake:
    message = error["msg"].replace("Input should be", "Must be")
    message = message.replace("String should have", "Must have")
    return mistake_from({**error, "msg": _PLAINER.get(error["type"], message)})


async def _submitted(request: Request) -> Form:
    sent = request.query_params if request.method == "GET" else await request.form()
    return Form({name: [it for it in sent.getlist(name) if isinstance(it, str)] for name in sent})


Submitted = Annotated[Form, Depends(_submitted)]
"""The body of a POST, or the query of a GET."""
