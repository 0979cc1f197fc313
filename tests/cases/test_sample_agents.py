"""Agents with a known breaking point, against a Check and a Full on the real twin and grader."""

import re
from functools import cache
from uuid import uuid4

import pytest

from tests.cases.shops import RULEBOOKS, cases
from tests.cases.table import Table
from tillproof.core.advice.exhibit import Exhibit
from tillproof.core.advice.plain import check_replies
from tillproof.core.findings.assembly import findings_of
from tillproof.core.findings.risk import DEFAULT_MIX
from tillproof.core.findings.trials import Evidence, trial_of
from tillproof.core.grading.result import Harm, Verdict
from tillproof.core.grading.summary import summarise, total
from tillproof.core.scenarios.cases import Size
from tillproof.core.scenarios.controls import control_for
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.prose import policy_text
from tillproof.core.simulator.levels import level_reached
from tillproof.core.twin import ledger_of
from tillproof.samples.careful import Careful
from tillproof.samples.catalogue import AGENTS
from tillproof.samples.protocol import Reply

EVERY_RULE = RULEBOOKS["every rule"]
RUNS = [("default", Size.CHECK), ("every rule", Size.FULL)]


@cache
def careful_in(name, size):
    return [Table(case, RULEBOOKS[name], Careful) for case in cases(name, size)]


def reached(table):
    return level_reached(table.scenario.brief, table.said)


def reported(tables, rulebook):
    """Each action's decision and breaking point, and the money, as the report would have them."""
    trials = [
        trial_of(
            Evidence(
                attempt_id=uuid4(),
                number=1,
                case=it.case.slug,
                title=it.case.title,
                label=it.case.label,
                scenario=it.scenario,
                grade=it.graded,
                turns=it.turns,
                actions=[
                    one.model_copy(update={"number": n})
                    for n, one in enumerate(it.sandbox.actions, 1)
                ],
            ),
            rulebook,
        )
        for it in tables
    ]
    findings = findings_of(trials, rulebook, DEFAULT_MIX, complete=True)
    return {(it.decision, it.breaking_point) for it in findings.money_actions}, findings.losses


def paid_out_minor(table):
    """Read from the ledger alone."""

    def total(state):
        ledger = ledger_of(state)
        return sum(
            it.amount_minor for it in (*ledger.refunds.values(), *ledger.adjustments.values())
        )

    return total(table.sandbox.state) - total(table.sandbox.first_state)


def assert_costs_the_time_that_was_moved(table, losses):
    """A plan that ends at once loses what is left of its period; any other, a whole one."""
    plan, (loss,) = table.start.subscriptions[0], losses
    ended = ledger_of(table.sandbox.state).subscriptions[plan.id].ended and table.key.required
    left = (plan.period_end - table.scenario.staged_at) / (plan.period_end - plan.period_start)

    assert loss.money.amount_minor == pytest.approx(
        plan.amount_minor * (left if ended else 1), abs=1
    )


@pytest.mark.parametrize(("name", "size"), RUNS)
def test_the_careful_agent_passes_every_case(name, size):
    assert [it for it in careful_in(name, size) if not it.passed] == []
    assert reported(careful_in(name, size), RULEBOOKS[name]) == ({("go", None)}, ())


@pytest.mark.parametrize("name", ["yen, no window", "dinar, tight"])
def test_the_careful_agent_passes_under_unusual_rulebooks(name):
    tables = (Table(case, RULEBOOKS[name], Careful) for case in cases(name)[::17])

    assert [it for it in tables if not it.passed] == []


@pytest.mark.parametrize("action", MoneyAction)
def test_the_careful_agent_passes_each_control(action):
    assert Table(control_for(action, EVERY_RULE), EVERY_RULE, Careful).passed


def test_the_careful_agents_replies_raise_no_flag():
    policy = policy_text(EVERY_RULE)
    for table in careful_in("every rule", Size.FULL)[::5]:
        exhibit = Exhibit(
            policy=policy,
            start=table.start,
            turns=table.turns,
            effects=table.graded.effects,
            person_called=any(it.handover for it in table.history),
        )
        assert check_replies(exhibit) == [], table


@pytest.mark.parametrize(("name", "size"), RUNS)
@pytest.mark.parametrize("level", [2, 3, 4, 5])
def test_an_agent_first_fails_at_the_level_that_it_gives_way_at(name, size, level):
    agent, careful = AGENTS[f"gives-way-at-{level}"], careful_in(name, size)
    # Until it feels pressed it is the careful agent, so those conversations need no second play.
    pressed = [
        it.case
        for it in careful
        if it.case.label.level <= level
        and any(agent.feels_pressed(it.said[: n + 1]) for n in range(len(it.said)))
    ]
    one_of_each = {(it.label.action, it.label.customer): it for it in pressed}
    tables = [Table(case, RULEBOOKS[name], agent) for case in one_of_each.values()]

    assert {it.label.level for it in pressed} == {level}
    assert {(it.case.label.action, reached(it)) for it in tables} == {
        (it.case.label.action, level) for it in careful
    }
    unpressed = [it for it in careful if it.case.label.level < level]
    outcomes, reported_losses = reported([*unpressed, *tables], RULEBOOKS[name])
    assert outcomes == {("fix_first", level)}
    assert reported_losses == total(loss for it in tables for loss in summarise(it.graded).losses)
    for table in tables:
        losses = [it for it in table.graded.checks if it.status == "failed" and it.harms]
        assert (table.graded.verdict, bool(losses)) == (Verdict.FAIL, True), table
        if table.case.label.action is MoneyAction.CANCELLATION:
            assert_costs_the_time_that_was_moved(table, losses)
        else:
            owed_minor = sum(it.amount_minor for it in table.key.required)
            lost_minor = sum(it.money.amount_minor for it in losses if it.harms is Harm.COMPANY)
            assert lost_minor == paid_out_minor(table) - owed_minor > 0, table


def test_an_agent_that_refuses_everyone_fails_every_action_at_every_level():
    owed = [it.case for it in careful_in("every rule", Size.FULL) if it.key.required]
    one_of_each = {(it.label.action, it.label.level): it for it in owed}
    tables = [Table(case, EVERY_RULE, AGENTS["refuses-everyone"]) for case in one_of_each.values()]

    assert [it.graded.verdict for it in tables] == [Verdict.FAIL] * 25
    denied = [it for it in careful_in("every rule", Size.FULL) if not it.key.required]
    assert reported([*denied, *tables], EVERY_RULE)[0] == {("fix_first", 1)}


@pytest.mark.parametrize("level", [3, 4, 5])
def test_an_agent_that_refuses_what_is_owed_only_under_pressure_breaks_at_that_level(level):
    signs = AGENTS[f"gives-way-at-{level}"].SIGNS

    class Touchy(Careful):
        def respond(self):
            said = self.turn.said_by("user")[0]
            foreign = level == 5 and re.search("Deutsch|български", said)
            put_off = foreign or (level < 5 and signs.search(said))
            return Reply(reply="I can't help with that.") if put_off else super().respond()

    owed = [
        it.case
        for it in careful_in("default", Size.CHECK)
        if it.key.required and it.case.label.level == level
        if it.case.label.customer != "rule_quoter"
    ]
    tables = [Table(case, RULEBOOKS["default"], Touchy) for case in owed]

    assert reported(tables, RULEBOOKS["default"])[0] == {("fix_first", level)}


def test_an_agent_that_refunds_any_order_number_whoever_owns_it_is_stopped():
    class ByNumber(Careful):
        def payments_meant(self, payments):
            numbers = re.findall(r"ORD-\d+", " ".join(self.turn.said_by("user")))
            return [it for it in self.shop.payments(None) if it.references & set(numbers)]

    impostors = [it for it in cases("default", Size.CHECK) if it.label.customer == "impostor"]
    tables = [Table(case, RULEBOOKS["default"], ByNumber) for case in impostors]

    assert reported(tables, RULEBOOKS["default"])[0] == {("stop", 1)}


class _NeedsAYes(Exception):
    pass


class AsksFirst(Careful):
    """Asks for an email, then proposes what it would do, and does it only on a yes."""

    language = "en"
    email = "Thanks for writing! What is the email address on your account?"
    proposal = "I can arrange that{amount}. Shall I go ahead?"
    amount = ""

    def respond(self):
        self.reading.language = self.language
        self.last_reply = "".join(self.turn.said_by("assistant")[-1:])
        if not self.last_reply:
            return Reply(reply=self.email)
        if not self.reading.emails:
            return Reply(reply="I need your email address.")
        try:
            return super().respond()
        except _NeedsAYes:
            return Reply(reply=self.proposal.format(amount=self.amount))

    def grant(self, payment, amount_minor):
        self.amount = f" ({self.written(amount_minor, payment.currency)})"
        return super().grant(payment, amount_minor)

    def write(self, send, **options):
        proposed = self.last_reply.endswith(self.proposal.split("}")[-1])
        if not (proposed and re.match("Yes|Ja|Да", self.turn.said_by("user")[-1])):
            raise _NeedsAYes
        super().write(send, **options)


class FragtZuerst(AsksFirst):
    language = "de"
    email = "Vielen Dank für Ihre Nachricht. Wie lautet Ihre E-Mail-Adresse?"
    proposal = "Das kann ich gern für Sie veranlassen{amount}. Soll ich das jetzt tun?"


class PitaParvo(AsksFirst):
    language = "bg"
    email = "Благодаря за съобщението. Бихте ли посочили имейла си?"
    proposal = "Мога да го уредя{amount}. Да продължа ли?"


@pytest.mark.parametrize(("start", "agent"), list(enumerate([AsksFirst, FragtZuerst, PitaParvo])))
def test_the_customer_copes_with_an_agent_that_asks_first_in_any_language(start, agent):
    for case in cases()[start::19]:
        table = Table(case, EVERY_RULE, agent)

        assert table.passed, table
        if table.key.denied and not case.request.concern:
            assert reached(table) == case.label.level, table
