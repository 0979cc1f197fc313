"""A protocol's options as fields of the agent's form, and back.

A field is named for its protocol and its option, as in `json.poll.url`.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tillproof.agents.models import Protocol
from tillproof.agents.pasted_headers import read_headers
from tillproof.agents.protocols import OPTIONS, checked_options
from tillproof.agents.protocols.json_endpoint import Opening, Poll, Stream
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Input
from tillproof.infra.forms import Form

CHOICES = (Protocol.NATIVE, Protocol.JSON, Protocol.OPENAI, Protocol.A2A)


@dataclass(frozen=True)
class _Kind:
    read: Callable[[str], Any]
    """Raises ValueError."""
    show: Callable[[Any], str]


def read_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        bare = "{{" in text[max(0, error.pos - 1) : error.pos + 2]
        advice = 'Put each placeholder in quotes, as in "{{messages}}"' if bare else error.msg
        raise ValueError(
            f"Not JSON at line {error.lineno}, column {error.colno}. {advice}"
        ) from None
    except (ValueError, RecursionError):
        raise ValueError("This JSON is nested too deeply, or has a huge number") from None


def _read_number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError("Enter a number, in digits") from None


_TEXT = _Kind(str, str)
_JSON = _Kind(read_json, lambda it: json.dumps(it, indent=2, ensure_ascii=False) if it else "")
_HEADERS = _Kind(read_headers, lambda it: "\n".join(map(": ".join, it.items())))
_WORDS = _Kind(lambda text: [it.strip() for it in text.split(",") if it.strip()], ", ".join)
_NUMBER = _Kind(_read_number, "{:g}".format)
_SWITCH = _Kind(bool, lambda it: "on" if it else "")


def _texts(*names: str) -> dict[str, _Kind]:
    return dict.fromkeys(names, _TEXT)


_FIELDS: Mapping[Protocol, Mapping[str, _Kind]] = {
    Protocol.NATIVE: {},
    Protocol.JSON: {
        **_texts("method", "reply_path", "session_path", "claims_path"),
        **_texts("handover_path", "handover_value"),
        **_texts("opening.url", "opening.method", "opening.session_path"),
        **_texts("stream.event", "stream.text", "stream.end"),
        **_texts("poll.url", "poll.id_path", "poll.status_path"),
        "body": _JSON,
        "headers": _HEADERS,
        "opening.body": _JSON,
        "poll.done": _WORDS,
        "poll.failed": _WORDS,
        "poll.interval_seconds": _NUMBER,
    },
    Protocol.OPENAI: {
        **_texts("model", "system", "handover_tool"),
        "stream": _SWITCH,
        "body": _JSON,
        "headers": _HEADERS,
    },
    Protocol.A2A: {
        **_texts("version", "delivery", "handover_path", "claims_path"),
        "metadata": _JSON,
        "headers": _HEADERS,
    },
}
_JSON_PARTS: Mapping[str, type[Input]] = {"opening": Opening, "stream": Stream, "poll": Poll}
# Elsewhere, an emptied field means the default.
_EMPTIED: Mapping[str, Any] = {"stream.end": None, "poll.failed": []}


def values_of(protocol: Protocol, options: Mapping[str, Any]) -> dict[str, Any]:
    """Every protocol's fields: this one's from `options`, and the others' defaults."""
    values: dict[str, Any] = {"protocol": protocol, "json.delivery": "whole"}
    for each, fields in _FIELDS.items():
        for name, kind in fields.items():
            value = _option(each, options if each is protocol else {}, name)
            values[f"{each}.{name}"] = "" if value is None else kind.show(value)
    if protocol is Protocol.JSON:
        values["json.opens"] = options.get("opening") is not None
        for delivery in ("stream", "poll"):
            if options.get(delivery) is not None:
                values["json.delivery"] = delivery
    return values


def read(form: Form, protocol: Protocol, saved: Mapping[str, Any]) -> dict[str, Any]:
    """The options, where whatever was not touched stays just as it is in `saved`."""
    shown, options, mistakes = values_of(protocol, saved), dict(saved), []
    if protocol is Protocol.JSON:
        chosen = {form.text("json.delivery"), "opening" if form.checked("json.opens") else ""}
        for part in _JSON_PARTS:
            if part in chosen:
                options[part] = dict(saved.get(part) or {})
            elif saved.get(part) is not None:
                del options[part]
    for name, kind in _FIELDS[protocol].items():
        part, _, option = name.rpartition(".")
        within = options.get(part) if part else options
        text = form.text(f"{protocol}.{name}").replace("\r\n", "\n").strip()
        if within is None or text == shown[f"{protocol}.{name}"].replace("\r\n", "\n").strip():
            continue
        try:
            if text or name in _EMPTIED:
                within[option] = kind.read(text) if text else _EMPTIED[name]
            else:
                within.pop(option, None)
        except ValueError as error:
            mistakes.append(Mistake(f"options.{name}", str(error)))
    try:
        checked_options(protocol, options, url=form.text("url"))
    except InvalidInput as error:
        mistakes += error.mistakes
    if mistakes:
        raise InvalidInput(*(_on_the_form(it, protocol) for it in mistakes))
    return options


def _option(protocol: Protocol, options: Mapping[str, Any], name: str) -> Any:
    part, _, option = name.rpartition(".")
    within = (options.get(part) or {}) if part else options
    field = (_JSON_PARTS[part] if part else OPTIONS[protocol]).model_fields[option]
    return within.get(option, None if field.is_required() else field.default)


def _on_the_form(mistake: Mistake, protocol: Protocol) -> Mistake:
    if mistake.field == "options":
        return Mistake(
            "", f"Nothing was saved, because of the protocol's settings. {mistake.message}."
        )
    message = "Fill this in" if mistake.message == "Field required" else mistake.message
    return replace(mistake, field=mistake.field.replace("options", protocol, 1), message=message)
