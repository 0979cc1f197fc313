"""Reading the YAML and JSON files that people write: rulebooks and scenarios."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)
Path = tuple[str | int, ...]

_MAX_DEPTH = 20
_PLAIN_VALUES = {"~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)


@dataclass(frozen=True)
class Mistake:
    field: str
    message: str
    line: int | None = None

    def __str__(self) -> str:
        where = [f"line {self.line}"] if self.line else []
        return ": ".join([*where, *filter(None, [self.field]), self.message])


class InvalidDocument(ValueError):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("; ".join(map(str, mistakes)))
        self.mistakes = mistakes


def load_document(model: type[Model], data: bytes) -> Model:
    """Read a YAML or JSON file into `model`, or raise InvalidDocument with lines and fields."""
    lines: dict[Path, int] = {}
    content = _parse(_decode(data), lines)
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InvalidDocument(*(mistake_from(e, lines) for e in error.errors())) from None


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The published JSON Schema of a file format."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def mistake_from(error: Mapping[str, Any], lines: Mapping[Path, int] | None = None) -> Mistake:
    """Restate one of pydantic's errors, without the value, which may be a secret."""
    path: Path = tuple(error["loc"])
    prefixes = (path[:length] for length in range(len(path), 0, -1))
    line = next((lines[prefix] for prefix in prefixes if lines and prefix in lines), None)
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "There is no such field; check the spelling"
    return Mistake(_dotted(path), message, line)


def _dotted(path: Sequence[str | int]) -> str:
    return ".".join(map(str, path))


def _decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidDocument(
            Mistake("", "The file is not UTF-8; save it as UTF-8", line)
        ) from None


def _parse(text: str, lines: dict[Path, int]) -> Any:
    if text.lstrip().startswith("{"):
        # JSON is YAML, except that it may be indented with tabs.
        text = text.replace("\t", " ")
    # The parser's time grows with the square of the nesting, so it is not left to find out.
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", text))
    if max(depths, default=0) > 2 * _MAX_DEPTH:
        raise InvalidDocument(Mistake("", "The file is nested too deeply"))
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InvalidDocument(Mistake("", f"Not YAML or JSON: {error.problem}", line)) from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise InvalidDocument(Mistake("", "The file is not YAML or JSON")) from None
    if not isinstance(root, yaml.MappingNode):
        raise InvalidDocument(Mistake("", "The file must hold `name: value` fields"))
    return _value(root, (), lines, set())


def _value(node: yaml.Node, path: Path, lines: dict[Path, int], seen: set[int]) -> Any:
    line = lines.setdefault(path, node.start_mark.line + 1)
    if isinstance(node, yaml.ScalarNode):
        if not (node.value or node.style):
            # YAML reads a blank as null, which here would mean "no limit".
            message = "The value is missing; fill it in, remove the field, or write null"
            raise InvalidDocument(Mistake(_dotted(path), message, line))
        return _scalar(node)
    if id(node) in seen or len(path) > _MAX_DEPTH:
        message = "Aliases and very deep nesting are not supported; write the value out"
        raise InvalidDocument(Mistake(_dotted(path), message, line))
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, (*path, n), lines, seen) for n, item in enumerate(node.value)]
    fields: dict[str, Any] = {}
    for key, item in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InvalidDocument(Mistake(_dotted(path), "A field's name must be text", line))
        inner = (*path, key.value)
        if key.value in fields:
            raise InvalidDocument(Mistake(_dotted(inner), "This field is given twice", line))
        lines[inner] = line
        fields[key.value] = _value(item, inner, lines, seen)
    return fields


def _scalar(node: yaml.ScalarNode) -> Any:
    # YAML's own guesses would read the limit `5.000` as 5 and `014` days as 12, so anything
    # but a plain integer stays text for its field to interpret.
    text: str = node.value
    if node.style:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return _PLAIN_VALUES.get(text.lower(), text)
