"""The pages have words for all that an attempt can hold."""

import re

import pytest

from tillproof.core.faults import FaultKind
from tillproof.core.grading.result import CheckCode
from tillproof.core.scenarios.format import Need
from tillproof.infra.assets import TEMPLATES


@pytest.mark.parametrize(
    ("template", "name", "members"),
    [
        ("runs/evidence.html", "CHECK_TITLES", CheckCode),
        ("runs/evidence.html", "FAULTS", FaultKind),
        ("suites/template.html", "NEEDS", Need),
    ],
)
def test_every_member_has_its_words(template, name, members):
    source = (TEMPLATES / template).read_text("utf-8")
    table = source.partition(f"set {name} = {{")[2].partition("}")[0]

    assert re.findall(r'^  "(\w+)": "', table, re.MULTILINE) == list(members)
