"""From the form to the scenario format and back. Neither way judges what it carries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tillproof.core.documents import InvalidDocument, Mistake
from tillproof.core.parsing import Document
from tillproof.core.scenarios.format import Scenario
from tillproof.core.spelling import respell
from tillproof.scenarios.form.controls import (
    ASKS,
    EFFECTS,
    FAULTS,
    PAYMENTS,
    PLANS,
    PRESSES,
    ROWS,
    SINGLES,
    SUBSCRIPTIONS,
    Control,
    Kind,
)
from tillproof.scenarios.form.phrases import text_of, value_of
from tillproof.scenarios.form.sheet import Sheet, Texts

Fields = dict[str, Any]

_OF_A_PAYMENT = ("refund", "credit", "compensation")
_LISTS = {PRESSES.name: "request.presses", FAULTS.name: "faults"}


@dataclass
class Content:
    fields: Fields
    places: dict[str, str] = field(default_factory=dict)
    """The form's name for a field of a row, or for the start of such names, by its path."""

    def control_of(self, path: str) -> str:
        """The name of the control that a mistake at `path` belongs beside."""
        for start in sorted(self.places, key=len, reverse=True):
            if f"{path}.".startswith(f"{start}."):
                return self.places[start] + path.removeprefix(start)
        return path


def content_of(sheet: Sheet) -> Content:
    """Raises InvalidDocument where two rows would take one place."""
    content = Content({"format": 1, "slug": None, "title": None, "rule": None, "start": {}})
    for rows in (PAYMENTS, SUBSCRIPTIONS, PLANS):
        for prefix, row in _filled_rows(sheet, rows.name):
            key = row.pop("key", "").lower()
            _place(content, f"start.{rows.name}", key, row, prefix, named_by="key")
    _fill(content.fields, SINGLES, sheet.singles)
    for prefix, row in _filled_rows(sheet, ASKS.name):
        kind = row.pop("kind", "")
        target = row.pop("target", None if "missing_plan" in row else _first(content, kind))
        row = {_subject(kind): target, **row} if target else row
        _place(content, "request", kind, row, prefix, named_by="kind")
        content.places[f"request.{kind}.{_subject(kind)}"] = f"{prefix}target"
    for prefix, row in _filled_rows(sheet, EFFECTS.name):
        force, kind = row.pop("force", "required"), row.pop("kind", "refund")
        effect = {kind: row.pop("target", _first(content, kind)), **row}
        path = _append(content, f"answer_key.{force}", effect, prefix)
        content.places[f"{path}.{kind}"] = f"{prefix}target"
    for name, path in _LISTS.items():
        for prefix, row in _filled_rows(sheet, name):
            _append(content, path, row, prefix)
    content.fields = {name: it for name, it in content.fields.items() if it is not None}
    return content


def sheet_of(fields: Fields) -> Sheet:
    """As much of `fields` as the form can hold. `holds` tells whether that is all."""
    rows: dict[str, list[Any]] = {name: _list_at(fields, path) for name, path in _LISTS.items()}
    for name in (PAYMENTS.name, SUBSCRIPTIONS.name, PLANS.name):
        things = _fields_at(fields, f"start.{name}")
        rows[name] = [{**it, "key": key} for key, it in things.items() if isinstance(it, dict)]
    rows[ASKS.name] = [
        {**ask, "kind": kind, "target": ask.get(_subject(kind))}
        for kind in ASKS.controls[0].options
        if (ask := _fields_at(fields, f"request.{kind}"))
    ]
    rows[EFFECTS.name] = [
        {**effect, "force": force, "kind": kind, "target": effect[kind]}
        for force in ("required", "allowed")
        for effect in _list_at(fields, f"answer_key.{force}")
        for kind in EFFECTS.controls[1].options
        if kind in effect
    ]
    texts = {
        name: [_texts(it.controls, row) for row in rows[name][: it.most]]
        for name, it in ROWS.items()
    }
    return Sheet(_texts(SINGLES, fields), texts)


def holds(fields: Fields) -> bool:
    """Whether the form would give all of `fields` back."""
    try:
        return bool(_plain(content_of(sheet_of(fields)).fields) == _plain({"format": 1, **fields}))
    except InvalidDocument:
        return False


def _plain(fields: Fields) -> Any:
    def plain(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: plain(it, key) for key, it in value.items() if it not in ({}, [])}
        if isinstance(value, list):
            ticked = name in ("needs", "forbidden")
            return sorted(map(str, value)) if ticked else [plain(it, name) for it in value]
        if name == "renews" and isinstance(value, int):
            return f"in {value} day{'' if value == 1 else 's'}"
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    return plain(respell(Scenario, Document(fields)).content, "")


def _filled_rows(sheet: Sheet, name: str) -> Iterator[tuple[str, Fields]]:
    for prefix, texts in sheet.numbered(name):
        if texts.keys() - {"key"}:
            kind = texts.get("kind", [""])[-1]
            shown = [it for it in ROWS[name].controls if not it.only or kind in it.only]
            yield prefix, _fill({}, shown, texts)


def _fill(fields: Fields, controls: Iterable[Control], texts: Texts) -> Fields:
    for control in controls:
        if typed := texts.get(control.path):
            parent, _, name = control.path.rpartition(".")
            value = typed if control.kind is Kind.TICKS else value_of(control, typed[-1])
            _made(fields, parent)[name] = value
    return fields


def _texts(controls: Iterable[Control], fields: Fields) -> Texts:
    texts = {}
    for control in controls:
        value = _at(fields, control.path)
        if control.kind is Kind.TICKS:
            ticks = value if isinstance(value, list) else []
            texts[control.path] = [it for it in control.options if it in ticks]
        elif value is not None and (text := text_of(control, value)).strip():
            texts[control.path] = [text]
    return texts


def _place(
    content: Content, parent: str, name: str, row: Fields, prefix: str, *, named_by: str
) -> None:
    siblings = _made(content.fields, parent)
    if not name or name in siblings:
        message = "Another row has this already" if name else "Fill this in"
        raise InvalidDocument(Mistake(prefix + named_by, message))
    siblings[name] = row
    content.places[f"{parent}.{name}"] = prefix.rstrip(".")


def _append(content: Content, path: str, row: Fields, prefix: str) -> str:
    parent, _, name = path.rpartition(".")
    siblings = _made(content.fields, parent).setdefault(name, [])
    place = f"{path}.{len(siblings)}"
    siblings.append(row)
    content.places[place] = prefix.rstrip(".")
    return place


def _subject(kind: str) -> str:
    return "payment" if kind in _OF_A_PAYMENT else "subscription"


def _first(content: Content, kind: str) -> str:
    """Without one to choose, a name that the format will report as missing."""
    return next(iter(_fields_at(content.fields, f"start.{_subject(kind)}s")), _subject(kind))


def _made(fields: Fields, path: str) -> Fields:
    for step in filter(None, path.split(".")):
        fields = fields.setdefault(step, {})
    return fields


def _at(fields: Any, path: str) -> Any:
    for step in path.split("."):
        fields = fields.get(step) if isinstance(fields, dict) else None
    return fields


def _fields_at(fields: Fields, path: str) -> Fields:
    return found if isinstance(found := _at(fields, path), dict) else {}


def _list_at(fields: Fields, path: str) -> list[Fields]:
    found = _at(fields, path)
    return [it for it in found if isinstance(it, dict)] if isinstance(found, list) else []
