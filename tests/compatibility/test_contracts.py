"""A program written against a release keeps working."""

import copy
import json

import pytest

from tests.compatibility import breaks, contracts
from tests.compatibility.breaks import an_object

ADVICE = (
    "This breaks programs written for the last release. Keep the old form beside the new one. "
    "Only if what changed was never released, store the contracts again with `make snapshots`.\n"
)
STORED = json.loads(contracts.OTHERS.read_text())


def between(old, new, *, sent_to_us):
    for name, schema in old.items():
        yield from breaks.in_schema(schema, new[name], sent_to_us=sent_to_us, name=name)


def assert_none(found):
    found = list(found)
    assert not found, ADVICE + "\n".join(found)


def test_the_api_keeps_all_that_it_had(org):
    stored = json.loads(contracts.OPENAPI.read_text())
    assert_none(breaks.in_openapi(stored, contracts.openapi(org)))


def test_flags_settings_files_and_answers_are_taken_as_before():
    assert_none(between(STORED["taken"], contracts.what_we_take(), sent_to_us=True))


def test_agents_and_webhooks_are_sent_all_that_they_were(org, scripted, serve):
    sent = contracts.what_we_send(org, scripted, serve)
    assert_none(between(STORED["sent"], sent, sent_to_us=False))


def _holding(name):
    return {"content": {"application/json": {"schema": {"$ref": f"#/schemas/{name}"}}}}


SIZE = {"name": "size", "in": "query", "schema": {"type": "integer", "maximum": 100}}
FIELDS = {"name": {"type": "string"}, "kind": {"type": "string", "enum": ["a", "b"]}}
TREE = {"parts": {"type": "array", "items": {"$ref": "#/schemas/Out"}}}
ROUTE = {"parameters": [SIZE], "requestBody": _holding("In"), "responses": {"201": _holding("Out")}}
DOCUMENT = json.dumps(
    {
        "paths": {"/things": {"post": ROUTE}},
        "schemas": {"In": an_object(FIELDS), "Out": an_object(FIELDS | TREE, ["name"])},
    }
)
NULLABLE = {"anyOf": [{"type": "string"}, {"type": "null"}]}
POST, GONE = "paths /things post", object()


@pytest.mark.parametrize(
    ("where", "value", "complaint"),
    [
        (POST, GONE, "POST /things: removed"),
        (f"{POST} parameters", [], "query:size: removed"),
        (f"{POST} parameters", [SIZE | {"required": True}], "size: newly required"),
        (f"{POST} parameters", [SIZE, SIZE | {"name": "x", "required": True}], "x: newly required"),
        (f"{POST} parameters", [SIZE | {"schema": {"maximum": 50}}], "maximum is now 50"),
        (f"{POST} responses 201", GONE, "201: removed"),
        ("schemas In properties name", GONE, "name: removed"),
        ("schemas In properties name type", "integer", "was string, is integer"),
        ("schemas In properties name enum", ["x"], "only some values"),
        ("schemas In properties kind enum", ["a"], "'b' is removed"),
        ("schemas In required", ["kind"], "kind: newly required"),
        ("schemas Out properties kind", GONE, "kind: removed"),
        ("schemas Out properties kind enum", ["b"], "'a' is removed"),
        ("schemas Out properties name", NULLABLE, "is null or string"),
        ("schemas Out required", [], "may now be left out"),
        ("paths /more", {"get": ROUTE}, None),
        (f"{POST} parameters", [SIZE, SIZE | {"name": "x"}], None),
        ("schemas In properties name", NULLABLE, None),
        ("schemas In properties extra", an_object(FIELDS, ["name"]), None),
        ("schemas In properties kind enum", ["a", "b", "c"], None),
        ("schemas Out properties extra", {"type": "string"}, None),
        ("schemas Out required", ["name", "kind"], None),
    ],
)
def test_a_break_is_found_and_an_addition_is_not(where, value, complaint):
    part = changed = json.loads(DOCUMENT)
    *steps, last = where.split()
    for step in steps:
        part = part[step]
    if value is GONE:
        del part[last]
    else:
        part[last] = copy.deepcopy(value)
    found = list(breaks.in_openapi(json.loads(DOCUMENT), changed))
    assert [complaint in it for it in found] == ([True] if complaint else [])
