"""Forgiving how a file is spelt: letter case, `Window days`, `30 days`, a number for text.

It follows the model's own types, so free text is never touched and a new field needs nothing.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from enum import Enum
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from tillproof.core.durations import days_in
from tillproof.core.mistakes import InvalidDocument, Mistake, Path, dotted
from tillproof.core.parsing import MAX_DEPTH, Document

_WHOLE_NUMBER = re.compile(r"(0|[1-9][0-9]{0,17})(?:\.0)?")


class LowerCase:
    """Marks a text type as a name, whose letter case means nothing."""


def respell(model: type[BaseModel], document: Document) -> Document:
    """The document as `model` spells it. Raises InvalidDocument if two fields become one."""
    speller = _Speller(document.lines)
    return Document(speller.value(document.content, model, (), ()), speller.lines)


def folded(word: str) -> str:
    return re.sub(r"[\s-]+", "_", word.strip().lower())


def nearest_field(model: type[BaseModel], path: Path) -> str | None:
    """The field that the last step of `path` is probably a slip for."""
    shapes: tuple[Any, ...] = (model,)
    for step in path[:-1]:
        shapes = _shapes(_inner(shapes, step))
    names = [name for shape in shapes if _is_model(shape) for name in shape.model_fields]
    # A rulebook's `limit_minor` may be typed as `limit`, which is a hundred times as much.
    names += [name.removesuffix("_minor") for name in names if name.endswith("limit_minor")]
    return next(iter(get_close_matches(str(path[-1]), names, n=1, cutoff=0.7)), None)


class _Speller:
    def __init__(self, written_lines: Mapping[Path, int]) -> None:
        self._written_lines = written_lines
        self.lines: dict[Path, int] = {}

    def value(self, value: Any, annotation: Any, written: Path, path: Path) -> Any:
        if line := self._written_lines.get(written):
            self.lines[path] = line
        if len(path) > MAX_DEPTH:
            raise InvalidDocument(Mistake(dotted(path), "This is nested too deeply", line))
        if isinstance(value, str) and "\0" in value:
            message = "Remove the null character, which cannot be stored"
            raise InvalidDocument(Mistake(dotted(path), message, line))
        shapes = _shapes(annotation)
        if isinstance(value, dict):
            return self._fields(value, shapes, written, path)
        if isinstance(value, list | tuple):
            inner = _inner(shapes, 0)
            return [self.value(it, inner, (*written, n), (*path, n)) for n, it in enumerate(value)]
        if isinstance(value, str) and any(get_origin(shape) is tuple for shape in shapes):
            return [self.value(value, _inner(shapes, 0), written, (*path, 0))]
        return _scalar(value, shapes, name=str(path[-1]) if path else "")

    def _fields(
        self, value: dict[Any, Any], shapes: tuple[Any, ...], written: Path, path: Path
    ) -> dict[Any, Any]:
        keyed_by = next((get_args(it)[0] for it in shapes if get_origin(it) is dict), None)
        fields: dict[Any, Any] = {}
        for key, item in value.items():
            if keyed_by:
                name = _scalar(key, _shapes(keyed_by), name="")
            else:
                name = folded(key) if isinstance(key, str) and any(map(_is_model, shapes)) else key
            if name in fields:
                line = self._written_lines.get((*written, key))
                raise InvalidDocument(
                    Mistake(dotted((*path, name)), "This field is given twice", line)
                )
            fields[name] = self.value(item, _inner(shapes, name), (*written, key), (*path, name))
        return fields


def _scalar(value: Any, shapes: tuple[Any, ...], *, name: str) -> Any:
    if isinstance(value, int) and str in shapes and not {int, bool} & set(shapes):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    choices = {folded(str(choice)): choice for shape in shapes for choice in _choices(shape)}
    if choices and folded(value) in choices:
        return choices[folded(value)]
    if LowerCase in shapes:
        return value.strip().lower()
    if (int in shapes or int in map(type, choices.values())) and str not in shapes:
        if whole := _WHOLE_NUMBER.fullmatch(value.strip()):
            return int(whole[1])
        if "days" in name and (days := days_in(value)) is not None:
            return days
    return value


def _choices(shape: Any) -> Iterator[Any]:
    if get_origin(shape) is Literal:
        yield from get_args(shape)
    elif isinstance(shape, type) and issubclass(shape, Enum):
        yield from (member.value for member in shape)


def _is_model(shape: Any) -> bool:
    return isinstance(shape, type) and issubclass(shape, BaseModel)


def _shapes(annotation: Any) -> tuple[Any, ...]:
    """The plain types that an annotation allows, and LowerCase if it is so marked."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        marks = [LowerCase] if any(isinstance(it, LowerCase) for it in arguments) else []
        return (*_shapes(arguments[0]), *marks)
    if origin in (Union, UnionType):
        return tuple(shape for argument in arguments for shape in _shapes(argument))
    return (annotation,)


def _inner(shapes: tuple[Any, ...], step: str | int) -> Any:
    """The annotation of a field or an item."""
    for shape in shapes:
        if get_origin(shape) is dict:
            return get_args(shape)[1]
        if get_origin(shape) in (tuple, list):
            return get_args(shape)[0]
        if _is_model(shape):
            with suppress(KeyError):
                return _annotations(shape)[str(step)]
    return Any


@cache
def _annotations(model: type[BaseModel]) -> dict[str, Any]:
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}
