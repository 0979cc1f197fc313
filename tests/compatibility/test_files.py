"""Scenario and rulebook files of format 1 mean what they meant when they were written.

Each `meaning.json` was written by the release that its folder is named for. Never change one.
"""

import json
from pathlib import Path

import pytest
from pydantic import BaseModel

from tests.compatibility import meanings
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook

FOLDERS = sorted(Path(__file__).with_name("files").iterdir())


def narrowed(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(it, then[name]) for name, it in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def fields_used(value):
    if isinstance(value, BaseModel):
        for name in value.model_fields_set:
            yield f"{type(value).__name__}.{name}"
            yield from fields_used(getattr(value, name))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from fields_used(item)


def fields_of(model):
    schema = model.model_json_schema(mode="serialization")
    parts = {model.__name__: schema, **schema["$defs"]}
    return {f"{part}.{name}" for part, it in parts.items() for name in it.get("properties", ())}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda it: it.name)
def test_stored_files_keep_their_meaning_and_answer_keys(folder):
    then = json.loads((folder / "meaning.json").read_text())
    assert narrowed(meanings.meaning(*meanings.read(folder)), then) == then


def test_every_field_is_in_a_stored_file():
    used = set(fields_used([meanings.read(it) for it in FOLDERS]))
    typed = {it.removesuffix("_minor") for it in used}
    unused = (fields_of(Scenario) | fields_of(Rulebook)) - used - typed
    assert not unused, "Add a folder of files that use these; meanings.py says how"
