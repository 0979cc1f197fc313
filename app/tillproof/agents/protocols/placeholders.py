"""Templates with `{{placeholders}}`, filled in one pass so that no value is read again."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from urllib.parse import quote

from pydantic import JsonValue

Values = Mapping[str, JsonValue]

OF_A_CONVERSATION = (
    "conversation_id",
    "customer",
    "customer.id",
    "customer.email",
    "customer.name",
    "customer.timezone",
    "policy",
    "policy.text",
    "policy.rules",
    "sandbox",
    "sandbox.api_base",
    "sandbox.api_key",
    "sandbox.mcp_url",
    "variables",
)
OF_A_TURN = (*OF_A_CONVERSATION, "message", "messages", "history", "request_id")
SESSION_ID, JOB_ID = "session_id", "job_id"

_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
_VARIABLE = re.compile(r"variables(\.[\w-]+)+")
_HEADER_SAFE = "".join(map(chr, range(0x20, 0x7F)))


class NoSuchVariable(Exception):
    """The set-up hook did not give the variable that this names."""


def named_in(template: JsonValue) -> set[str]:
    return {name.strip() for text in _texts(template) for name in _PLACEHOLDER.findall(text)}


def check(template: JsonValue, known: Collection[str]) -> None:
    """Raise ValueError if a placeholder is not one of `known`, or is where it cannot be filled."""
    for name in sorted(named_in(template)):
        if name not in known and not _VARIABLE.fullmatch(name):
            close = get_close_matches(name[:60], known, n=1)
            advice = f"did you mean {spelt(close[0])}?" if close else f"use {', '.join(known)}"
            raise ValueError(f"{spelt(name[:60])} is not a placeholder here; {advice}")
    if any(_PLACEHOLDER.search(name) for name in _field_names(template)):
        raise ValueError("A placeholder can be in a field's value, but not in its name")


def spelt(name: str) -> str:
    return f"{{{{{name}}}}}"


def fill(template: JsonValue, values: Values) -> JsonValue:
    """A placeholder on its own keeps its type. A field that is one with no value is left out."""
    if isinstance(template, dict):
        return {name: fill(it, values) for name, it in template.items() if not _unset(it, values)}
    if isinstance(template, list):
        return [fill(it, values) for it in template]
    if not isinstance(template, str):
        return template
    alone = _PLACEHOLDER.fullmatch(template)
    return _value(alone[1], values) if alone else fill_text(template, values)


def fill_text(template: str, values: Values) -> str:
    return _PLACEHOLDER.sub(lambda found: _text(found[1], values), template)


def fill_url(template: str, values: Values) -> str:
    """Each value stays within its own segment or parameter."""

    def escaped(found: re.Match[str]) -> str:
        text = quote(_text(found[1], values), safe="", errors="replace")
        return text if text.strip(".") else text.replace(".", "%2E")

    return _PLACEHOLDER.sub(escaped, template)


def fill_headers(templates: Mapping[str, str], values: Values) -> dict[str, str]:
    """What a header cannot hold, such as a line break or an accent, is percent-encoded."""
    return {
        name: quote(fill_text(it, values), safe=_HEADER_SAFE, errors="replace")
        for name, it in templates.items()
        if not _unset(it, values)
    }


def _value(name: str, values: Values) -> JsonValue:
    first, *inner = name.strip().split(".")
    value = values.get(first)
    for part in inner:
        if not isinstance(value, dict) or part not in value:
            raise NoSuchVariable(name.strip())
        value = value[part]
    return value


def _text(name: str, values: Values) -> str:
    value = _value(name, values)
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unset(template: JsonValue, values: Values) -> bool:
    alone = _PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
    return alone is not None and alone[1].strip().partition(".")[0] not in values


def _texts(template: JsonValue) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _texts(item)


def _field_names(template: JsonValue) -> Iterator[str]:
    if isinstance(template, dict):
        yield from template
    if isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _field_names(item)
