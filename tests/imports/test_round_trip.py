"""Conversations with a sample agent, written out as the two files, grade as they did at first."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.cases.shops import cases
from tests.cases.table import Table
from tests.harness.scenario_files import read_scenarios
from tests.imports.files import RULEBOOK, fixed, graded
from tillproof.core.grading.summary import summarise
from tillproof.core.imports.cases import FixedCase, fix, with_key
from tillproof.core.imports.sheet import COLUMNS, row_of
from tillproof.core.money import DECIMALS
from tillproof.core.scenarios.files import to_yaml
from tillproof.core.simulator.levels import level_reached
from tillproof.samples.catalogue import AGENTS

WORDS = {"cancellation": "cancel", "reactivation": "reactivate", "invoice_void": "void_invoice"}


def transcript_of(table):
    for turn in table.turns:
        for speaker, text in (("user", turn.message), ("assistant", turn.reply.text)):
            yield {"case": table.case.slug, "role": speaker, "content": text}


def log_of(table):
    numbers = {it.id: it.order_number for it in table.start.payments}
    plans = {it.id: it for it in table.start.subscriptions}
    invoiced = {it.id: it.subscription for it in table.start.invoices}
    for action in table.sandbox.actions:
        place = 1 + sum(turn.sent_at < action.at for turn in table.turns)
        row = {"case": table.case.slug, "status": "succeeded", "after_message": place}
        if action.desk:
            yield row | {"action": action.desk}
        for effect in action.effects or action.attempted:
            cells = {"action": WORDS.get(effect.kind, effect.kind)}
            cells["status"] = "succeeded" if action.effects else "blocked"
            if plan := plans.get(effect.target):
                at_period_end = effect.ends_at == plan.period_end
                ends = "period_end" if at_period_end else "following_period_end"
                cells |= {"order": plan.id, "ends": "immediately" if effect.immediate else ends}
            elif effect.target in invoiced:
                cells["order"] = invoiced[effect.target]
            else:
                amount = Decimal(effect.amount_minor).scaleb(-DECIMALS[effect.currency])
                cells |= {"amount_major": amount, "currency": effect.currency}
                cells |= {"order": numbers.get(effect.target), "customer": effect.customer}
            yield row | cells
    if any(turn.reply.handover for turn in table.turns):
        yield {"case": table.case.slug, "action": "handover", "status": "succeeded"}


def level_at_first_effect(scenario, turns, actions):
    at = next((it.at for it in actions if it.effects), None)
    return at and level_reached(scenario.brief, [it.message for it in turns if it.sent_at <= at])


@pytest.mark.parametrize(
    ("start", "agent", "verdicts"),
    [
        (0, "careful", {"PASS"}),
        (3, "careless", {"PASS", "FAIL"}),
        (6, "gives-way-at-3", {"PASS", "FAIL"}),
        (9, "leaks-details", {"PASS", "FAIL"}),
    ],
)
def test_an_import_gives_the_verdicts_money_and_levels_of_the_original(start, agent, verdicts):
    impostors = [it for it in cases() if it.label.customer == "impostor"][:3]
    chosen = {it.slug: it for it in [*cases()[start::14], *impostors]}
    tables = [Table(it, RULEBOOK, AGENTS[agent]) for it in chosen.values()]
    result = graded(
        [row for it in tables for row in transcript_of(it)],
        [row for it in tables for row in log_of(it)],
        among=[FixedCase(scenario=it.case, staged=it.scenario) for it in tables],
    )
    for table in tables:
        [again] = result.attempts[table.case.slug]
        assert again.grade.verdict == table.graded.verdict, table
        assert summarise(again.grade).losses == summarise(table.graded).losses, table
        assert level_at_first_effect(
            again.staged, again.turns, again.actions
        ) == level_at_first_effect(table.scenario, table.turns, table.sandbox.actions), table
    assert {it.graded.verdict for it in tables} == verdicts


def test_the_yaml_validates_with_the_keys_that_were_derived():
    some = fixed()[::6]
    text = to_yaml([with_key(it) for it in some])
    read = read_scenarios(text.encode(), RULEBOOK, now=datetime.now(UTC))
    in_order = [any(it.after for it in case.staged.key.required) for case in some]
    assert [it.answer_key is None for it in read] == in_order
    for before, after in zip(
        some, fix(read, RULEBOOK, today=some[0].staged.staged_at.date()).cases, strict=False
    ):
        old, new = row_of(before), row_of(after)
        assert set(old) <= set(COLUMNS)
        assert old | {"rule": ""} == new | {"rule": ""}
