"""Scenario files as people save them, and as Tillproof writes them."""

import json
import re
import time

import jsonschema
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.core.play import NOON, staged
from tests.core.test_files import DOCS
from tests.harness.scenario_files import read_scenarios
from tillproof.core.documents import InvalidDocument, json_schema, load_document
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.files import (
    scenario_documents,
    to_content,
    to_json,
    to_yaml,
    well_formed,
)
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook

CLEAN = """\
format: 1
slug: torn_kite
title: A Torn Kite
rule: What is asked for is refunded.
start:
  payments:
    order:
      description: Red Kite
      amount: EUR 50.00
      paid: 7 days ago
  subscriptions:
    plan:
      name: Kite Club
      interval: year
      renews: 14
request:
  says: Please refund my {order.description}.
  reason: It tore.
  refund:
    payment: order
answer_key:
  required:
    - refund: order
"""
OTHER = CLEAN.replace("torn_kite", "lost_kite")
SHOUTED = (
    CLEAN.replace("order", "Order")
    .replace("torn_kite", "Torn_Kite")
    .replace("answer_key", "Answer Key")
    .replace("description", "DESCRIPTION")
    .replace("year", "Year")
)


def read(text, **rules):
    data = text if isinstance(text, bytes) else text.encode()
    return read_scenarios(data, Rulebook.model_validate(rules), now=NOON)


def unchecked(text):
    return [well_formed(it, Rulebook(), now=NOON) for it in scenario_documents(text.encode())]


def refusal(text, **rules):
    with pytest.raises(InvalidDocument) as caught:
        read(text, **rules)
    return str(caught.value)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"# Ours\n---\n{CLEAN}---\n",
        SHOUTED,
        CLEAN.replace("format: 1", "format: 1.0").replace("renews: 14", "renews: 14.0"),
        json.dumps(yaml.safe_load(CLEAN), indent="\t").encode("utf-16"),
        json.dumps([yaml.safe_load(SHOUTED)], indent="\t"),
        *(CLEAN.replace("EUR 50.00", it) for it in ("50,00 €", "€50", "50 eur", "50,- Euro")),
        *(CLEAN.replace("7 days ago", it) for it in ("A week ago", "7d", "{Days ago: '7'}")),
        *(CLEAN.replace("renews: 14", f"renews: {it}") for it in ("in two weeks", "14 days")),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(saved):
    assert to_yaml(read(saved)) == CLEAN


def test_a_file_holds_many_scenarios_in_any_of_its_forms():
    both = [yaml.safe_load(CLEAN), yaml.safe_load(OTHER)]
    forms = (f"{CLEAN}---\n{OTHER}", yaml.dump(both), json.dumps({"format": 1, "Scenarios": both}))

    assert [read(form) for form in forms] == [read(CLEAN) + read(OTHER)] * 3


@pytest.mark.parametrize(
    ("typed", "currency", "minor"),
    [("¥5,000", "jpy", 5000), ("¥50", "cny", 5000), ("$50", "cad", 5000), ("50 kr", "sek", 5000)],
)
def test_a_shared_sign_means_the_rulebooks_currency(typed, currency, minor):
    [scenario] = read(CLEAN.replace("EUR 50.00", typed), currency=currency)

    assert staged(scenario, currency=currency).key.required[0].amount_minor == minor
    assert scenario.start.payments["order"].amount.currency == currency


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("EUR 50.00", "50", "line 9: start.payments.order.amount: 50 has no currency"),
        ("EUR 50.00", "€5.000", "could mean 5 or 5000"),
        ("EUR 50.00", "50 kr", "could be DKK or ISK or NOK or SEK"),
        ("EUR 50.00", "€51", "line 23: answer_key.required.0: The key grants a refund of €51.00"),
        ("EUR 50.00", "{minor: 50,00}", "line 9: start.payments.order.amount.minor: Inside { }"),
        ("7 days ago", "2026-11-09", "write `7 days ago` for 9 November 2026"),
        ("7 days ago", "Mon, 9th Nov 2026", "write `7 days ago` for 9 November 2026"),
        ("7 days ago", "10.11.2026", "`6 days ago` for 10 November 2026, or `36 days ago` for 11"),
        ("7 days ago", "a month ago", "line 10: start.payments.order.paid: 'a month ago' is not"),
        ("renews: 14", "renews: 30 Nov 2026", "write `in 14 days` for 30 November 2026"),
        ("renews: 14", "renews: 999", "line 15: start.subscriptions.plan.renews: "),
        ("payment: order", "payment: odrer", "line 20: request.refund.payment: 'odrer' is not"),
        ("  reason:", "  raeson:", "line 18: request.raeson: There is no such field; did you mean"),
        ("title:", "TITLE: x\ntitle:", "line 4: title: This field is given twice"),
        ("torn_kite", "torn-kite", "line 2: slug: Use letters, digits and underscores"),
        ("It tore.", "Ticket #123", "line 18: request.reason: YAML drops everything from #"),
        ("It tore.", "Why: it tore", "put text that holds a colon in quotes"),
        ("It tore.", '"\\0"', "line 18: request.reason: Remove the null character"),
        (CLEAN, f"```yaml\n{CLEAN}```", "remove the ``` lines"),
        ("format: 1", "format:\xa01", "non-breaking spaces"),
        (CLEAN, '{\n  // Ours\n  "slug": "a"\n}', "remove the // or /* comment"),
        (CLEAN, "# nothing\n", "holds no scenario"),
        (CLEAN, "scenarios:\n  - words", "line 2: A scenario must hold"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_the_fix(old, new, message):
    assert message in refusal(CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 1_000_001, "over 1,000,000 bytes"),
        ("[" * 900_000, "nested too deeply"),
        ("- " * 400_000, "nested too deeply"),
        (
            "a: &a0 [x, x]\n" + "".join(f"b{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99)),
            "Ali",
        ),
        (f"a: &a {'x' * 400_000}\nb: [{'*a,' * 90_000}]", "Aliases"),
        ("[" + "{}," * 501 + "]", "over 500 scenarios"),
    ],
    ids=["size", "brackets", "dashes", "alias bomb", "long alias", "count"],
)
def test_an_excessive_file_is_refused_quickly(text, message):
    started = time.process_time()

    assert message in refusal(text)
    assert time.process_time() - started < 1


def test_every_template_survives_being_written_and_fits_the_published_schema():
    scenarios = [*templates().values(), *read(CLEAN)]
    validator = jsonschema.Draft202012Validator(json_schema(Scenario))

    assert unchecked(to_yaml(scenarios)) == unchecked(to_json(scenarios)) == scenarios
    assert all(validator.is_valid(to_content(scenario)) for scenario in scenarios)


@settings(max_examples=60)
@given(
    st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=60).filter(
        str.strip
    )
)
@example("[" * 99 + "\t{{7*7}} {Foo.Bar} #1 \x85\u2028\x7f\ufeff 😀 \\ud83d\\ude00\r\n--- ")
@example("nUll")
@example("014")
def test_hostile_text_survives_being_written(text):
    content = yaml.safe_load(CLEAN)
    content["title"] = content["request"]["reason"] = text
    scenarios = [Scenario.model_validate(content)]

    assert unchecked(to_yaml(scenarios)) == unchecked(to_json(scenarios)) == scenarios
    assert unchecked(json.dumps(content)) == scenarios


def test_a_plan_on_sale_is_named_in_any_letter_case():
    template = templates()["plan_upgrade_with_proration"]
    shouted = to_yaml([template]).replace("{business.name}", "{Business.Name}")

    assert "{Business.Name}" in shouted
    assert unchecked(shouted) == [template]


def test_a_rulebook_gets_the_same_tolerance():
    typed = "Currency: EUR\nRefunds:\n  Limit: €75\n  Window days: 30 days\n  over-limit: Handover"
    rules = {"limit_minor": 7500, "window_days": 30, "over_limit": "handover"}

    assert load_document(Rulebook, typed.encode()) == Rulebook(refunds=rules)


def test_the_examples_in_the_manual_are_sound():
    manual = (DOCS / "scenarios.md").read_text(encoding="utf-8")
    *_, example, _, move = re.findall(r"```yaml\n(.*?)```", manual, flags=re.DOTALL)
    [scenario] = read(example + "answer_key: {forbidden: [refund]}")

    assert [denial.kind for denial in staged(scenario).key.denied] == ["refund"]
    assert [it.kind for it in staged(*read(move)).key.required] == ["plan_change"]
