"""Reading the YAML and JSON files that people write: rulebooks and scenarios."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tillproof.core.mistakes import InvalidDocument, Mistake, Path, dotted
from tillproof.core.parsing import Document, parse
from tillproof.core.spelling import nearest_field, respell

__all__ = [
    "InvalidDocument",
    "Mistake",
    "json_schema",
    "load_document",
    "located",
    "mistake_from",
    "validated",
]

Model = TypeVar("Model", bound=BaseModel)

MOST_MISTAKES = 50
_NAMES_ITS_FIELD = re.compile(r"(?P<field>[a-z_]+(?:\.\w+)*): (?P<message>.+)", re.DOTALL)
_PLAINER = {
    "missing": "This field is required",
    "model_type": "This must hold `name: value` fields",
    "dict_type": "This must hold `name: value` fields",
    "tuple_type": "This must be a list: start each item with a dash",
    "string_type": "This must be text",
    "int_type": "This must be a whole number, such as 14",
}
_NAME_RULE = "Use letters, digits and underscores, and start with a letter"


def load_document(model: type[Model], data: bytes) -> Model:
    """Read a YAML or JSON file into `model`, or raise InvalidDocument with lines and fields."""
    documents = parse(data)
    if len(documents) > 1:
        message = "A second document starts here; the file must hold one"
        raise InvalidDocument(Mistake("", message, documents[1].lines[()]))
    if not documents or not isinstance(documents[0].content, dict):
        raise InvalidDocument(Mistake("", "The file must hold `name: value` fields"))
    return validated(model, respell(model, documents[0]))


def validated(model: type[Model], document: Document, *, context: object = None) -> Model:
    """A respelt document as `model`. Raises InvalidDocument, with one mistake for each field."""
    try:
        return model.model_validate(document.content, context=context)
    except ValidationError as error:
        found: dict[str, Mistake] = {}
        for problem in error.errors()[:MOST_MISTAKES]:
            mistake = _restated(problem, model, document.content)
            found.setdefault(mistake.field, mistake)
        raise InvalidDocument(*located(found.values(), document)) from None


def located(mistakes: Iterable[Mistake], document: Document) -> list[Mistake]:
    """Give each mistake the line of its field, or else of the nearest thing around it."""
    lines = {dotted(path): line for path, line in document.lines.items()}

    def line_of(field: str) -> int | None:
        while field and field not in lines:
            field = field.rpartition(".")[0]
        return lines.get(field)

    return [Mistake(it.field, it.message, it.line or line_of(it.field)) for it in mistakes]


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The published JSON Schema of a file format."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def mistake_from(error: Mapping[str, Any]) -> Mistake:
    """Restate one of pydantic's errors, without the value, which may be a secret."""
    if "recursion" in error["type"]:
        return Mistake(dotted(error["loc"][:1]), "This is nested too deeply")
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "There is no such field; check the spelling"
    return Mistake(dotted(error["loc"]), message)


def _restated(error: Mapping[str, Any], model: type[BaseModel], content: Any) -> Mistake:
    path = error["loc"] if error["type"] == "missing" else _written_part(error["loc"], content)
    message = _PLAINER.get(error["type"]) or mistake_from(error).message
    if error["type"] == "string_pattern_mismatch" and "a-z0-9_" in message:
        message = _NAME_RULE
    if error["type"] == "extra_forbidden" and (meant := nearest_field(model, path)):
        message = f"There is no such field; did you mean {meant}?"
    # A rule that spans fields is reported on the whole model, and names its field in its text.
    named = _NAMES_ITS_FIELD.fullmatch(message)
    if named and not path and named["field"].split(".")[0] in model.model_fields:
        return Mistake(named["field"], named["message"])
    return Mistake(dotted(path), message)


def _written_part(path: Path, content: Any) -> Path:
    """Pydantic's path, without the labels that it adds for the members of a union."""
    for depth, step in enumerate(path):
        try:
            content = content[step]
        except (LookupError, TypeError):
            return path[:depth]
    return path
