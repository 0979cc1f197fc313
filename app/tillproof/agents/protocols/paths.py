"""Paths into JSON, such as `choices.0.text`, `*.text` or `messages[role=bot].text`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from tillproof.infra.fields import Label

WHOLE = "$"
HEADER = "header:"
"""Starts a path that names one of the response's headers."""

_NAME = r"[^.\[\]=\s]+"
_STEP = re.compile(
    rf"""(?:^|\.)(?P<name>{_NAME})
    | \.?\[(?: (?P<index>-?[0-9]+|\*)
             | (?P<quote>["'])(?P<quoted>.*?)(?P=quote)
             | (?P<field>{_NAME})=(?P<value>[^\]=]+) )\]""",
    re.VERBOSE,
)
_INDEX = re.compile(r"-?[0-9]{1,9}")
_PLAIN_NAME = re.compile(r"[\w-]+")
_LIKELY = re.compile(r"reply|answer|text|content|message|output|response|result", re.IGNORECASE)
_MAX_DEPTH, _MAX_SUGGESTED, _MAX_ITEMS = 8, 5, 50


@dataclass(frozen=True)
class _Filter:
    field: str
    value: str


def find(document: JsonValue, path: str) -> list[JsonValue]:
    """All that `path` leads to, in order, apart from nulls."""
    found = [document]
    for step in _steps(path):
        found = [inner for value in found for inner in _follow(value, step)]
    return [value for value in found if value is not None]


def ends_in_a_filter(path: str) -> bool:
    return any(isinstance(step, _Filter) for step in _steps(path)[-1:])


def as_word(value: JsonValue) -> str:
    """A value as someone would type it into a setting, for comparing the two."""
    if isinstance(value, dict | list):
        return ""
    return (value if isinstance(value, str) else json.dumps(value)).casefold()


def holding_text(document: JsonValue) -> list[str]:
    """The paths most likely to be the reply's, likeliest first."""
    texts = dict(_texts(document, (), 0))

    def unlikeliness(path: str) -> tuple[bool, bool, int]:
        text = texts[path]
        return " " not in text.strip(), not _LIKELY.search(path), -len(text)

    return sorted((it for it in texts if len(it) <= 100), key=unlikeliness)[:_MAX_SUGGESTED]


def _steps(path: str) -> list[str | _Filter]:
    rest = path.removeprefix(WHOLE) if path[:2] in (WHOLE, "$.", "$[") else path
    steps: list[str | _Filter] = []
    at = 0
    while at < len(rest):
        if not (step := _STEP.match(rest, at)) or "{{" in rest:
            raise ValueError("Write a path such as reply, data.0.text or messages[role=bot].text")
        if step["field"]:
            steps.append(_Filter(step["field"], step["value"].strip("\"' ").casefold()))
        else:
            steps.append(step["name"] or step["index"] or step["quoted"])
        at = step.end()
    return steps


def _follow(value: JsonValue, step: str | _Filter) -> list[JsonValue]:
    if isinstance(step, _Filter):
        return [
            it
            for it in (value if isinstance(value, list) else [value])
            if isinstance(it, dict) and step.field in it and as_word(it[step.field]) == step.value
        ]
    if isinstance(value, dict):
        return list(value.values()) if step == "*" else [value.get(step)]
    if isinstance(value, list):
        if step == "*":
            return value
        if _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
            return [value[int(step)]]
    return []


def _texts(value: JsonValue, steps: tuple[str, ...], depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.strip():
        yield "".join(steps).removeprefix(".") or WHOLE, value
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        for name in list(value)[:_MAX_ITEMS]:
            if name.isprintable():
                step = f".{name}" if _PLAIN_NAME.fullmatch(name) else f'["{name}"]'
                yield from _texts(value[name], (*steps, step), depth + 1)
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        # A list with roles is likely to be the whole conversation, of which only the end is new.
        if value and isinstance(value[-1], dict) and "role" in value[-1]:
            yield from _texts(value[-1], (*steps, ".-1"), depth + 1)
        else:
            for item in value[:_MAX_ITEMS]:
                yield from _texts(item, (*steps, ".*"), depth + 1)


def _readable(path: str) -> str:
    if path.startswith(HEADER):
        raise ValueError("Only an id can be read from a header; give a path into the JSON")
    _steps(path)
    return path


def _readable_or_a_header(path: str) -> str:
    if not path.startswith(HEADER):
        return _readable(path)
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name := path.removeprefix(HEADER).strip()):
        raise ValueError("Name one header, as in header:X-Session-Id")
    return HEADER + name


Path = Annotated[Label, AfterValidator(_readable)]
IdPath = Annotated[Label, AfterValidator(_readable_or_a_header)]
