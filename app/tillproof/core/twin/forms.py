"""From the bytes of a request to a tree of text, however damaged the bytes are."""

import codecs
import json
import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import unquote_to_bytes

from tillproof.core.twin.errors import Refusal, quoted

Raw: TypeAlias = str | list["Raw"] | dict[str, "Raw"]
RawParams: TypeAlias = dict[str, Raw]

MAX_DEPTH = 8
MAX_PAIRS = 1000
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_KEY = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])*)")
_INDEX = re.compile(r"[0-9]{1,6}")


@dataclass
class Form:
    params: RawParams = field(default_factory=dict)
    """Whatever could be read. Even a refused request tells what it meant to do."""
    problem: Refusal | None = None

    def note(self, message: str, param: str | None = None) -> None:
        self.problem = self.problem or Refusal(message, param=param and quoted(param))


def storable(text: str) -> str:
    """Replace NULs and lone surrogates, which JSON encoders and Postgres reject."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def looks_like_json(body: bytes) -> bool:
    return body.removeprefix(codecs.BOM_UTF8).lstrip()[:1] in (b"{", b"[")


def read_form(*sources: bytes) -> Form:
    """Read form-encoded sources into one tree. Of a repeated key, the last value counts."""
    form = Form()
    pairs = [pair for source in sources for pair in source.split(b"&") if pair]
    if len(pairs) > MAX_PAIRS:
        form.note(f"Invalid request: more than {MAX_PAIRS} parameters.")
    for pair in pairs[:MAX_PAIRS]:
        _read_pair(form, pair)
    form.params = {name: _with_lists(value, name) for name, value in form.params.items()}
    return form


def read_json(body: bytes) -> Form:
    """Read a JSON object into the tree that the equal form would give."""
    form = Form()
    try:
        document = json.loads(body, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        form.note(f"The body is not valid JSON: {storable(str(error))}.")
        return form
    if isinstance(tree := _as_text(document, MAX_DEPTH), dict):
        form.params = tree
    else:
        form.note("The body must be a JSON object.")
    return form


def _as_text(value: Any, depth: int) -> Raw:
    if isinstance(value, dict) and depth:
        return {storable(key): _as_text(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        return [_as_text(item, depth - 1) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return storable(value) if isinstance(value, str) else ""


def _read_pair(form: Form, pair: bytes) -> None:
    exact = [
        unquote_to_bytes(part).decode(errors="surrogateescape")
        for part in pair.replace(b"+", b" ").partition(b"=")[::2]
    ]
    key, value = map(storable, exact)
    if [key, value] != exact:
        form.note(f"Invalid string: {quoted(key)} must be UTF-8 without null bytes.", key)
    if not (parts := _KEY.fullmatch(key)):
        form.note(f"Invalid parameter name: {quoted(key)}", key)
        return
    path = [parts[1], *(parts[2][1:-1].split("][") if parts[2] else ())]
    if len(path) > MAX_DEPTH:
        form.note(f"Invalid parameter: {quoted(parts[1])} is nested too deeply.", parts[1])
    elif not _place(form.params, path, value):
        form.note(f"Invalid parameter: {quoted(key)} conflicts with an earlier one.", key)


def _place(node: RawParams, path: list[str], value: str) -> bool:
    step, *rest = path
    step = step or _next_index(node, rest)
    if rest:
        child = node.setdefault(step, {})
        return isinstance(child, dict) and _place(child, rest, value)
    if isinstance(node.get(step), dict):
        return False
    node[step] = value
    return True


def _next_index(node: RawParams, rest: list[str]) -> str:
    """`a[][x]=1&a[][y]=2` fills one element; a field that it already has starts the next."""
    last = node.get(str(len(node) - 1))
    if rest and isinstance(last, dict) and rest[0] not in last:
        return str(len(node) - 1)
    return str(len(node))


def _with_lists(value: Raw, name: str) -> Raw:
    # Metadata keys are the caller's own, and may well be numbers.
    if not isinstance(value, dict) or name == "metadata":
        return value
    if all(map(_INDEX.fullmatch, value)):
        return [_with_lists(value[index], index) for index in sorted(value, key=int)]
    return {key: _with_lists(item, key) for key, item in value.items()}
