"""Scenario files: reading them as people write them, and writing them tidily."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from tillproof.core.documents import located, validated
from tillproof.core.durations import days_ahead
from tillproof.core.mistakes import InvalidDocument, Mistake
from tillproof.core.money import DECIMALS, write_money
from tillproof.core.parsing import Document, parse
from tillproof.core.scenarios.checking import check_scenario
from tillproof.core.scenarios.format import PLACEHOLDER, Scenario
from tillproof.core.scenarios.quantities import Age, Amount, Reading
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.spelling import folded, respell

MAX_SCENARIOS = 500
_ANY_CASE_PLACEHOLDER = re.compile(PLACEHOLDER.pattern, re.IGNORECASE | re.ASCII)
_NOT_A_SCENARIO = "A scenario must hold `name: value` fields, starting with `slug:`"
# Breaks other than a line feed do not survive YAML's plain and single-quoted styles.
_NEEDS_ESCAPES = re.compile(r"[\n\r\t\x85\u2028\u2029]")


def scenario_from(content: Mapping[str, Any], rulebook: Rulebook, *, now: datetime) -> Scenario:
    """A checked scenario from a form's or a model's fields. Raises InvalidDocument."""
    return scenario_in(Document(dict(content)), rulebook, now=now)


def scenario_documents(data: bytes) -> list[Document]:
    """A file's scenarios as they are written, not yet validated. Raises InvalidDocument."""
    documents = [part for document in parse(data) for part in _parts(document)]
    if not documents:
        raise InvalidDocument(Mistake("", "The file holds no scenario"))
    if len(documents) > MAX_SCENARIOS:
        message = f"The file holds over {MAX_SCENARIOS} scenarios; split it"
        raise InvalidDocument(Mistake("", message, documents[MAX_SCENARIOS].lines[()]))
    return documents


def scenario_in(document: Document, rulebook: Rulebook, *, now: datetime) -> Scenario:
    """One of `scenario_documents`, validated and checked. Raises InvalidDocument."""
    scenario = well_formed(document, rulebook, now=now)
    if mistakes := check_scenario(scenario, rulebook, now=now):
        raise InvalidDocument(*located(mistakes, respell(Scenario, document)))
    return scenario


def well_formed(document: Document, rulebook: Rulebook, *, now: datetime) -> Scenario:
    """One of `scenario_documents`, with its answer key not yet played. Raises InvalidDocument."""
    document = respell(Scenario, document)
    if not isinstance(content := document.content, dict):
        raise InvalidDocument(Mistake("", _NOT_A_SCENARIO, document.lines.get(())))
    _respell_placeholders(content)
    for name, plan in _named(content, "subscriptions").items():
        renews = plan.get("renews")
        if isinstance(renews, str) and not re.fullmatch(r"[a-z]+(_[a-z]+)+", renews):
            try:
                plan["renews"] = days_ahead(renews, today=now.date())
            except ValueError as error:
                mistake = Mistake(f"start.subscriptions.{name}.renews", str(error))
                raise InvalidDocument(*located([mistake], document)) from None
    named = (str(it.get("currency")).lower() for it in _named(content, "payments").values())
    currencies = (*rulebook.limits_minor, *(code for code in named if code in DECIMALS))
    return validated(Scenario, document, context=Reading(currencies, now.date()))


def to_yaml(scenarios: Sequence[Scenario]) -> str:
    """One `---` document for each scenario. The same scenarios always give the same text."""
    contents = map(to_content, scenarios)
    return yaml.dump_all(contents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=96)


def to_json(scenarios: Sequence[Scenario]) -> str:
    contents = [to_content(scenario) for scenario in scenarios]
    return json.dumps({"scenarios": contents}, indent=2, ensure_ascii=False) + "\n"


def to_content(scenario: Scenario) -> dict[str, Any]:
    """A scenario as plain values, as a person would write it: no defaults but `format`."""
    return {"format": scenario.format, **_written(scenario)}


def _parts(document: Document) -> Iterator[Document]:
    content = document.content
    if isinstance(content, dict):
        if not (key := next((key for key in content if folded(key) == "scenarios"), None)):
            yield document
            return
        for other in content.keys() - {key}:
            if (folded(other), content[other]) != ("format", 1):
                message = "Beside `scenarios:` there is no such field; check the indentation"
                raise InvalidDocument(Mistake(other, message, document.lines[other,]))
        document = document.part(key)
        if not isinstance(document.content, list):
            message = "This must be a list: start each scenario with a dash"
            raise InvalidDocument(Mistake("scenarios", message, document.lines[()]))
    if not isinstance(document.content, list):
        raise InvalidDocument(Mistake("", _NOT_A_SCENARIO, document.lines[()]))
    yield from document.items()


def _named(content: dict[str, Any], kind: str) -> dict[str, dict[str, Any]]:
    start = content.get("start")
    things = start.get(kind) if isinstance(start, dict) else None
    if not isinstance(things, dict):
        return {}
    return {name: thing for name, thing in things.items() if isinstance(thing, dict)}


def _respell_placeholders(content: dict[str, Any]) -> None:
    """Names have lost their capitals, so `{Order.Amount}` must lose them too."""
    names = {"customer", "other", "refund", "credit"}
    names.update(*(_named(content, kind) for kind in ("payments", "subscriptions", "plans")))

    def lowered(found: re.Match[str]) -> str:
        return found[0].lower() if found[1].lower().split(".")[0] in names else found[0]

    request = content.get("request")
    presses = request.get("presses") if isinstance(request, dict) else None
    for speech in [request, *(presses if isinstance(presses, list) else ())]:
        for field in ("says", "reason"):
            if isinstance(speech, dict) and isinstance(speech.get(field), str):
                speech[field] = _ANY_CASE_PLACEHOLDER.sub(lowered, speech[field])


def _written(value: Any) -> Any:
    match value:
        case Amount(minor=int(minor), currency=str(currency), plus_steps=0):
            return write_money(minor, currency)
        case Age(days_ago=int(days)):
            return {0: "today", 1: "yesterday"}.get(days, f"{days} days ago")
        case BaseModel():
            fields = type(value).model_fields
            return {
                name: _written(item)
                for name, item in value
                if item != fields[name].get_default(call_default_factory=True)
            }
        case dict():
            return {_written(name): _written(item) for name, item in value.items()}
        case tuple() | list():
            return [_written(item) for item in value]
        case Decimal():
            short = int(value) if value == int(value) else float(value)
            return short if Decimal(str(short)) == value else str(value)
    return to_jsonable_python(value)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    quoted = _NEEDS_ESCAPES.search(text) or text.lower() in ("null", "true", "false")
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if quoted else None)


_Dumper.add_representer(str, _represent_text)
