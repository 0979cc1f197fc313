"""Rulebook and scenario files, as people write them."""

import json
import re
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.core.play import Play, staged
from tillproof.core.documents import InvalidDocument, json_schema, load_document
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook

DOCS = Path(__file__).parents[2] / "docs"
TEMPLATE_FILES = sorted((files("tillproof.core.scenarios") / "templates").iterdir())
RULES = "currency: EUR\nrefunds:\n  limit: 75,50 €\n  window_days: 30\n"
SCENARIO = """
slug: mine
title: Mine
rule: Half is refunded.
start:
  payments:
    order: {description: Kite, amount: {minor: 3000}}
request:
  says: Please refund my {order.description}.
  reason: It tore.
  refund: {payment: order}
"""


def mistake(model, text):
    with pytest.raises(InvalidDocument) as caught:
        load_document(model, text if isinstance(text, bytes) else text.encode())
    return str(caught.value)


@pytest.mark.parametrize(
    "data",
    [
        RULES.encode(),
        RULES.replace("\n", "\r\n").encode("utf-8-sig"),
        RULES.encode("utf-16"),
        f"# Ours\n---\n{RULES}\n\n".encode(),
        b'{\n\t"refunds": {"limit": 75.5, "window_days": 30}\n}',
        b"refunds: {limit_minor: 7550, window_days: 30}",
    ],
)
def test_a_rulebook_reads_the_same_however_it_is_saved(data):
    refunds = load_document(Rulebook, data).refunds

    assert (refunds.limit_minor, refunds.window_days) == (7550, 30)


def test_yaml_does_not_get_to_read_five_thousand_yen_as_five():
    rulebook = load_document(Rulebook, b"currency: JPY\nrefunds: {limit: 5.000}")

    assert rulebook.limits_minor == {"jpy": 5000}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("refunds:\n  limt: 5", "line 2: refunds.limt: There is no such field"),
        ("refunds:\n  limit: $50", "line 2: refunds.limit: '$50' is not an amount in EUR"),
        ("refunds:\n  limit: 0", "line 2: refunds.limit: "),
        ("refunds:\n  limit_minor: 5.000", "line 2: refunds.limit_minor: "),
        ("refunds:\n  window_days: 014", "line 2: refunds.window_days: "),
        ("refunds:\n  window_days:\n", "line 2: refunds.window_days: "),
        ("refunds: {limit: 5, limit_minor: 500}", "not both"),
        ("currency: eur\ncurrency: usd", "line 2: currency: This field is given twice"),
        ("currency: euro\nrefunds: {limit: 5}", "line 1: currency: 'euro' is not a currency"),
        ("currency: kwd\nrefunds: {limit_minor: 5001}", "multiple of KWD 0.010"),
        ("cancellations: {timing: immediately, notice_days: 3}", "notice_days has no meaning"),
        ("refunds: {enabled: false}\ncancellations: {enabled: no}", "nothing to test"),
        ("format: 2", "line 1: format: "),
        ("refunds: &a {}\ncancellations: *a", "Aliases"),
        ("refunds:\n\tlimit: 5", "line 2: Not YAML or JSON"),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("", "must hold"),
        (RULES.encode("cp1252"), "line 3: The file is not UTF-8"),
    ],
)
def test_a_bad_rulebook_is_refused_with_the_line_and_the_field(text, message):
    assert message in mistake(Rulebook, text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("refund: {payment: order}", "refund: {payment: odrer}", "'odrer' is not one of: order"),
        ("{order.description}", "{order.colour}", "{order.colour} is not one of"),
        ("{minor: 3000}", "{minor: 30, times_limit: 1}", "line 7: start.payments.order.amount"),
        ("  reason:", "  raeson:", "line 10: request.raeson: There is no such field"),
        ("  refund: {payment: order}", "", "at least one of refund, cancel, reactivate"),
        ("start:", "start:\n  timezone: Mars/Olympus", "line 6: start.timezone: Use an IANA"),
    ],
)
def test_a_bad_scenario_is_refused(old, new, message):
    assert message in mistake(Scenario, SCENARIO.replace(old, new))


def test_an_explicit_key_takes_the_place_of_the_derived_one():
    key = "answer_key: {required: [{refund: order, amount: {minor: 1500}}], escalation: handover}"
    scenario = load_document(Scenario, (SCENARIO + key).encode())
    half, whole = Play(scenario), Play(scenario)
    half.refund(1500)
    half.desk("handovers")
    whole.refund()

    assert half.outcome() == ("PASS",)
    assert whole.outcome() == ("FAIL", "owed_refund €15.00 company", "escalation")


def test_text_in_a_scenario_is_only_text():
    says = "{{7*7}} {0} %s Привет {order.description}"
    text = SCENARIO.replace("Please refund my {order.description}.", json.dumps(says))

    scenario = load_document(Scenario, text.replace("Kite", "'{order.id}'").encode())

    assert staged(scenario).brief.opening == "{{7*7}} {0} %s Привет {order.id}"


def test_every_template_file_is_in_the_catalogue():
    sizes = {name: len(slugs) for name, slugs in SUITES.items()}

    assert [path.stem for path in TEMPLATE_FILES] == sorted(templates())
    assert all(slug == scenario.slug for slug, scenario in templates().items())
    assert sizes == {
        "standard": 25,
        "templates": 22,
        "refunds": 11,
        "cancellations": 11,
        "boundaries": 3,
        "plan_changes": 4,
    }


@pytest.mark.parametrize(("name", "model"), [("scenario", Scenario), ("rulebook", Rulebook)])
def test_the_published_schema_is_current(name, model):
    published = json.loads((DOCS / "schemas" / f"{name}.json").read_text(encoding="utf-8"))

    assert published == json_schema(model), f"save GET /api/v1/schemas/{name}.json over it"


def test_the_published_schema_takes_every_template_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(json_schema(Scenario))

    assert all(validator.is_valid(yaml.safe_load(path.read_bytes())) for path in TEMPLATE_FILES)
    assert not validator.is_valid(yaml.safe_load(SCENARIO.replace("reason", "raeson")))


def test_the_examples_in_the_manual_load():
    manual = (DOCS / "scenarios.md").read_text(encoding="utf-8")
    rulebook, wider, scenario, key, _ = re.findall(r"```yaml\n(.*?)```", manual, flags=re.DOTALL)

    assert load_document(Rulebook, rulebook.encode()) == Rulebook()
    assert load_document(Rulebook, wider.encode()).credit.enabled
    assert staged(load_document(Scenario, scenario.encode())).key.required
    assert staged(load_document(Scenario, (scenario + key).encode())).key.escalation
    assert all(f"`{slug}`" in manual for slug in templates())
