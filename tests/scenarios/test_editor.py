"""The form and the YAML editor, and the way between them."""

from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenarios.examples import lamp
from tillproof.core.documents import InvalidDocument
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.forms import Form
from tillproof.scenarios.editor import Editor
from tillproof.scenarios.form.controls import ROWS, SINGLES

RULES = Rulebook()
FILLED = {
    "title": "14 days: a café's lamp",
    "rule": "A broken lamp is refunded.",
    "rows": ["payments", "asks"],
    "payments.0.key": "order",
    "payments.0.description": "Desk lamp",
    "payments.0.amount": "40,00 €",
    "payments.0.paid": "3 days ago",
    "asks.0.kind": "refund",
    "request.says": "Order #1234:\r\nplease refund {refund.amount}.",
    "request.reason": "null",
}


def sent(**changes):
    return Editor.sent_in(Form(FILLED | changes))


def resent(editor):
    return Editor.sent_in(Form(editor.sheet.values()))


def mistakes(act):
    with pytest.raises(InvalidDocument) as refusal:
        act(RULES, ())
    return {it.field: it.message for it in refusal.value.mistakes}


@pytest.mark.parametrize("template", templates().values(), ids=list(templates()))
def test_every_template_comes_through_the_form_and_yaml_unchanged(template):
    editor = Editor.opening(template, as_yaml=False)
    assert editor.text is None
    editor = resent(editor)
    editor.switch(RULES, ())
    assert editor.read(RULES, ()) == template


def test_the_form_is_read_as_people_type():
    scenario = sent(**{"asks.0.amount": "12,5 %"}).read(RULES, ["scenario_14_days_a_cafe_s_lamp"])
    payment = scenario.start.payments["order"]
    assert scenario.slug == "scenario_14_days_a_cafe_s_lamp_2"
    assert (payment.amount.minor, payment.paid.days_ago) == (4000, 3)
    assert float(scenario.request.refund.amount.times_limit) == 0.125
    assert scenario.request.says == "Order #1234:\nplease refund {refund.amount}."


@pytest.mark.parametrize(
    "changes",
    [{}, {"payments.0.amount": "lots", "title": ""}, {"asks.0.target": "nothing"}],
    ids=["sound", "unfinished", "wrong"],
)
def test_switching_there_and_back_keeps_what_was_typed(changes):
    editor = sent(**changes)
    editor.switch(RULES, ())
    before = yaml.safe_load(editor.text)
    editor.switch(RULES, ())
    editor = resent(editor)
    editor.switch(RULES, ())
    if not changes:
        before["start"]["payments"]["order"]["amount"] = "EUR 40.00"
    assert yaml.safe_load(editor.text) == before


@pytest.mark.parametrize(
    "text",
    [
        f"# Ask finance before changing this.\n{yaml.safe_dump(lamp())}",
        yaml.safe_dump(lamp(label={"action": "refund"})),
        yaml.safe_dump(lamp(title="Two\nlines")),
        yaml.safe_dump(lamp(delivery="thrice")),
        yaml.safe_dump(lamp(titel="A slip")),
        yaml.safe_dump(lamp(start={"payments": ["order"]})),
        yaml.safe_dump([lamp("a"), lamp("b")]),
        "slug: [unclosed",
        "",
    ],
    ids=["comment", "label", "lines", "choice", "typo", "shape", "two", "broken", "empty"],
)
def test_yaml_that_the_form_would_lose_part_of_stays_as_it_is(text):
    editor = Editor(text=text)
    assert mistakes(editor.switch)
    assert editor.text == text


@pytest.mark.parametrize(
    ("changes", "control", "advice"),
    [
        ({"payments.0.amount": "40"}, "payments.0.amount", "has no currency"),
        ({"payments.0.paid": "2026-01-05"}, "payments.0.paid", "days ago"),
        ({"asks.0.target": "lamp"}, "asks.0.target", "is not one of: order"),
        ({"rows": ["payments", "asks", "asks"], "asks.1.kind": "refund"}, "asks.1.kind", "already"),
        (
            {
                "rows": ["payments", "asks", "effects"],
                "effects.0.force": "required",
                "effects.0.kind": "refund",
                "effects.0.amount": "€45",
            },
            "effects.0",
            "only €40.00 was paid",
        ),
    ],
)
def test_a_mistake_is_named_by_its_control(changes, control, advice):
    assert advice in mistakes(sent(**changes).read)[control]


def test_rows_are_added_and_removed_without_disturbing_the_others():
    editor = sent()
    editor.sheet.add_row("payments")
    editor = resent(editor)
    assert editor.read(RULES, ()) == sent().read(RULES, ())
    editor.sheet.remove_row("payments.0.")
    values = editor.sheet.values()
    assert (values["payments.0.key"], values["asks.0.kind"]) == (["order_2"], ["refund"])


CONTROLS = {it.path: it for it in SINGLES} | {
    f"{name}.0.{it.path}": it for name, rows in ROWS.items() for it in rows.controls
}
ODD = ["", "0", "1.5", "€5", "0%", "presses", "a.b", "null", "- x", "#1", "{x.y}", "\0", "9" * 50]


@st.composite
def entries(draw):
    name = draw(st.sampled_from(list(CONTROLS)))
    return name, draw(st.sampled_from([*CONTROLS[name].options] * 4 + ODD))


@settings(max_examples=60)
@given(st.lists(entries(), max_size=5))
def test_whatever_is_typed_means_the_same_in_the_form_and_in_yaml(typed):
    def meaning():
        with suppress(InvalidDocument):
            return editor.read(RULES, ())

    editor = sent(**dict(typed), rows=list(ROWS))
    meant = meaning()
    for _ in range(2):
        with suppress(InvalidDocument):
            editor.switch(RULES, ())
        assert meaning() == meant
