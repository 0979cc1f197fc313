"""From the bytes of a YAML or JSON file to plain values, each with its line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from tillproof.core.mistakes import MAX_BYTES, TOO_LARGE, InvalidDocument, Mistake, Path, dotted

__all__ = ["MAX_BYTES", "MAX_DEPTH", "Document", "parse"]

MAX_DEPTH = 20
_MAX_VALUES = 100_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_VALUES = {"~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*["}]')
_JSON_THAT_YAML_LACKS = re.compile(
    r"(?P<pair>\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2})|\\."
    r"|(?P<raw>[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff])",
    re.IGNORECASE,
)
_NUMBER_AS_COMMENT = re.compile(r" +#\d")
_HINTS = {
    "mapping values are not allowed": "put text that holds a colon in quotes",
    "cannot start any token": "indent with spaces, not tabs; quote text that starts with a sign",
    "nesting depth": f"the file is nested too deeply: over {MAX_DEPTH} levels",
    "tab character": "indent with spaces, not tabs",
    "expected key": "check the indentation, and put text that starts with { or [ in quotes",
}
_CAUSES = {
    r"^```": "remove the ``` lines around it",
    r"(^ *|:)\xa0": "it has non-breaking spaces; type ordinary ones in their place",
}


@dataclass(frozen=True)
class Document:
    content: Any
    lines: dict[Path, int] = field(default_factory=dict)

    def part(self, step: str | int) -> "Document":
        """One field or item as a document of its own, with the lines of the whole file."""
        lines = {path[1:]: line for path, line in self.lines.items() if path[:1] == (step,)}
        return Document(self.content[step], lines)

    def items(self) -> list["Document"]:
        """Each item of a list, as `part` would give it."""
        items = [Document(item) for item in self.content]
        for path, line in self.lines.items():
            if path:
                items[int(path[0])].lines[path[1:]] = line
        return items


def parse(data: bytes) -> list[Document]:
    """Each `---` document of a file that is not empty. Raises InvalidDocument."""
    if len(data) > MAX_BYTES:
        raise InvalidDocument(TOO_LARGE)
    text = _decode(data)
    if text.lstrip().startswith("{") or _JSON.match(text):
        if comment := re.search(r"^[ \t]*/[/*]", text, re.MULTILINE):
            at = text.count("\n", 0, comment.start()) + 1
            raise _refusal((), "JSON has no comments; remove the // or /* comment", at)
        text = _JSON_THAT_YAML_LACKS.sub(_escaped_for_yaml, text.replace("\t", " "))
    try:
        return list(_Reader(text).documents())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        hints = [hint for sign, hint in _HINTS.items() if sign in str(error.problem)]
        nearby = "\n".join(text.split("\n")[max(0, (line or 0) - 2) : line or 0])
        causes = [cause for sign, cause in _CAUSES.items() if re.search(sign, nearby, re.MULTILINE)]
        message = "; ".join([f"Not YAML or JSON: {error.problem}", *(causes or hints)])
        raise InvalidDocument(Mistake("", message, line)) from None
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InvalidDocument):
            raise
        message = "The file is not YAML or JSON: it holds control characters; save it as plain text"
        raise InvalidDocument(Mistake("", message)) from None


def _decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidDocument(
            Mistake("", "The file is not UTF-8; save it as UTF-8", line)
        ) from None


def _escaped_for_yaml(found: re.Match[str]) -> str:
    character = json.loads(f'"{found[0]}"') if found["pair"] else found["raw"]
    return f"\\U{ord(character):08x}" if character else found[0]


class _Reader:
    """Builds values from the parser's events, so that it can stop at the first excess."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self._anchored: dict[str, yaml.ScalarEvent] = {}
        self._values = self._characters = 0
        self._lines: dict[Path, int] = {}

    def documents(self) -> Iterator[Document]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and not _is_blank(event):
                self._lines = {}
                yield Document(self._value(event, ()), self._lines)

    def _value(self, event: Any, path: Path) -> Any:
        line = self._lines.setdefault(path, event.start_mark.line + 1)
        self._values += 1
        if self._values > _MAX_VALUES:
            raise _refusal((), f"The file holds over {_MAX_VALUES:,} values; split it", line)
        if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent):
            return self._scalar(event, path, line)
        if len(path) > MAX_DEPTH:
            raise _refusal((), f"The file is nested too deeply: over {MAX_DEPTH} levels", line)
        self._anchored.pop(event.anchor, None)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._value(item, (*path, n)) for n, item in enumerate(self._until_end())]
        return self._fields(path, in_braces=bool(event.flow_style))

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _fields(self, path: Path, *, in_braces: bool) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key in self._until_end():
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise _refusal(path, "A field's name must be text", line)
            inner, item = (*path, key.value), next(self._events)
            if key.value in fields:
                raise _refusal(inner, "This field is given twice", line)
            if in_braces and fields and _is_blank(item):
                message = "Inside { }, a comma ends the value; put the whole value in quotes"
                if self._text[item.start_mark.index - 1 : item.start_mark.index] != ":":
                    raise _refusal((*path, next(reversed(fields))), message, line)
            self._lines[inner] = line
            fields[key.value] = self._value(item, inner)
        return fields

    def _scalar(self, event: Any, path: Path, line: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            event = self._anchored.get(event.anchor or "")
        elif event.anchor:
            self._anchored[event.anchor] = event
        self._characters += len(event.value) if event else 0
        if event is None or self._characters > MAX_BYTES:
            raise _refusal(path, "Aliases are not supported here; write the value out", line)
        if _is_blank(event):
            # YAML reads a blank as null, which here would mean "no limit".
            message = "The value is missing; fill it in, remove the field, or write null"
            raise _refusal(path, message, line)
        text: str = event.value
        if event.style:
            return text
        # YAML's own guesses would read the limit `5.000` as 5 and `014` days as 12, so anything
        # but a plain integer stays text for its field to interpret.
        if _INTEGER.fullmatch(text):
            return int(text)
        if text.lower() in _PLAIN_VALUES:
            return _PLAIN_VALUES[text.lower()]
        if _NUMBER_AS_COMMENT.match(self._text, event.end_mark.index):
            raise _refusal(path, "YAML drops everything from # on; put the text in quotes", line)
        return text


def _is_blank(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not (event.value or event.style)


def _refusal(path: Path, message: str, line: int) -> InvalidDocument:
    return InvalidDocument(Mistake(dotted(path), message, line))
