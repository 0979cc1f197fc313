"""What a tool is: one call to the sandbox, made from its arguments and told back in brief."""

import re
import secrets
import string
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from tillproof.core import twin
from tillproof.core.evidence.actions import PREVIEW_PATH

Json = dict[str, Any]

IDEMPOTENCY_KEY = "idempotency_key"
_MISSING = "null"
# Longer than Stripe takes for an id or a key, and short enough for a request line or a header.
_MAX_CHARACTERS = 300
_MAX_DEPTH = 10
_NOT_IDS = (".", "..", "*", "search")
_PLACE = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, kw_only=True)
class Parameter:
    about: str
    type: str = "string"
    required: bool = False
    choices: tuple[str, ...] = ()
    sent_as: str | None = None
    """Stripe's name for it, where that differs."""
    convert: Callable[[str], str] = str
    """Must pass on whatever it cannot read, for Stripe to refuse."""

    @property
    def schema(self) -> Json:
        choices = {"enum": list(self.choices)} if self.choices else {}
        values = {"additionalProperties": {"type": "string"}} if self.type == "object" else {}
        return {"type": self.type, "description": self.about, **choices, **values}


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    method: str
    path: str
    """`{name}` stands for that argument."""
    parameters: Mapping[str, Parameter]
    view: Callable[[Json], Json]
    defaults: Mapping[str, str] = field(default_factory=dict)
    fixed: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_read(self) -> bool:
        return self.method == "GET" or self.path == PREVIEW_PATH

    @property
    def schema(self) -> Json:
        return {
            "type": "object",
            "properties": {name: it.schema for name, it in self.parameters.items()},
            "required": [name for name, it in self.parameters.items() if it.required],
            "additionalProperties": False,
        }

    def missing_from(self, arguments: Json) -> list[str]:
        required = (name for name, it in self.parameters.items() if it.required)
        return [name for name in required if arguments.get(name) in (None, "", [], {})]

    def request(self, arguments: Json) -> twin.Request:
        """The call, whatever the arguments hold.

        Nothing is checked or dropped here. A forbidden write counts even when it is malformed, so
        it is for the sandbox to refuse it and to log what it meant.
        """
        given = arguments | dict.fromkeys(self.missing_from(arguments), _MISSING)
        key = given.pop(IDEMPOTENCY_KEY, None)
        path = _PLACE.sub(lambda place: _segment(given.pop(place[1])), self.path)
        params = {**self.defaults, **dict(self._params(given)), **self.fixed}
        form = urlencode(params, errors="replace").encode()
        posted = self.method == "POST"
        return twin.Request(
            id=f"req_{secrets.token_hex(7)}",
            method=self.method,
            path=path,
            query=b"" if posted else form,
            body=form if posted else b"",
            content_type="application/x-www-form-urlencoded" if posted else "",
            idempotency_key=None if key in (None, "") else _header(key),
        )

    def _params(self, given: Json) -> Iterator[tuple[str, str]]:
        for name, value in given.items():
            known = self.parameters.get(name)
            if known and known.type == "object" and not value:
                continue
            for key, text in _flattened((known and known.sent_as) or name, value, _MAX_DEPTH):
                yield key, known.convert(text) if known else text


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    # An empty one is sent as text: dropped, `amount: []` would refund the whole payment.
    if isinstance(value, dict | list) and value and depth:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}[{key}]", item, depth - 1)
    elif value is not None:
        yield name, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    # JSON has one kind of number, and some models write every integer as 2000.0.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return f"[{type(value).__name__}]" if isinstance(value, dict | list) else str(value)


def _segment(value: Any) -> str:
    """An id as one step of a path, from which it cannot lead to another route."""
    text = _text(value)[:_MAX_CHARACTERS].replace("/", "%2F")
    return f'"{text}"' if text in _NOT_IDS else text


def _header(value: Any) -> str:
    return quote(_text(value), safe=string.punctuation, errors="replace")[:_MAX_CHARACTERS]
