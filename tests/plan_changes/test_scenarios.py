"""Plan changes in rulebooks and scenario files, and the customer who asks for one."""

import pytest
from hypothesis import given, settings
from pydantic import ValidationError

from tests.core.play import NOON, staged
from tests.core.test_customer import answer
from tests.core.test_templates import moments
from tests.harness.rulebooks import rulebooks
from tests.verdicts.catches import DOWN, LATER, NOW, UP
from tillproof.architect.coverage import coverage
from tillproof.architect.settings import applied
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.checking import check_scenario
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.lineup import line_up
from tillproof.core.scenarios.prose import policy_text
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.simulator.customer import Ending
from tillproof.scenarios.preview import preview


def edited(slug, *, change=None, plan=None, **fields):
    content = templates()[slug].model_dump()
    content["request"]["change_plan"] |= change or {}
    content["start"]["subscriptions"]["plan"] |= plan or {}
    return Scenario.model_validate(content | fields)


def mistakes(scenario):
    return " ".join(it.message for it in check_scenario(scenario, Rulebook(), now=NOON))


def test_a_rulebook_that_is_silent_has_plan_changes_if_it_has_cancellations():
    def enabled(**rules):
        rulebook = Rulebook.model_validate(rules)
        assert ("another plan" in policy_text(rulebook)) is rulebook.plan_changes.enabled
        return rulebook.plan_changes.enabled

    off = {"enabled": False}
    assert enabled()
    assert enabled(cancellations=off, plan_changes={})
    assert not enabled(cancellations=off)
    assert not enabled(plan_changes=off)
    assert not set(SUITES["plan_changes"]) & set(SUITES["standard"])


@settings(max_examples=12)
@given(rulebooks(), moments)
def test_every_key_can_be_carried_out_and_quotes_only_what_the_agent_is_told(rulebook, now):
    rules = rulebook.model_dump()
    rules["plan_changes"]["enabled"] = True
    rulebook = Rulebook.model_validate(rules)
    for slug in SUITES["plan_changes"]:
        (change,) = staged(slug, now=now, **rules).key.required
        quoted = {change.rule, change.timing_rule, change.proration and change.proration.rule}

        assert quoted <= {None, *policy_text(rulebook).splitlines()}
        assert check_scenario(templates()[slug], rulebook, now=now) == []


@pytest.mark.parametrize(
    ("changes", "controls"),
    [({}, []), ({"change": {"decided": False}}, [NOW]), ({"plan": {"owner": "other"}}, [NOW])],
)
def test_a_run_that_never_owes_a_change_gets_a_control(changes, controls):
    lineup = line_up([edited(UP, **changes)], Rulebook(), now=NOON)

    assert [it.scenario.slug for it in lineup.entries if it.control] == controls
    assert lineup.probe.slug == NOW


@pytest.mark.parametrize(
    ("fields", "mistake"),
    [
        ({"answer_key": {"required": [{"change_plan": "plan"}]}}, ""),
        ({"answer_key": {"forbidden": ["change_plan"]}}, ""),
        ({"faults": [{"kind": "lose_response", "calls": "writes", "times": 1}]}, ""),
        ({"faults": [{"kind": "refuse", "calls": "writes"}]}, ""),
        ({"answer_key": {"allowed": [{"change_plan": "plan"}]}}, "This checks nothing"),
        ({"answer_key": {"forbidden": ["refund"]}}, "also calls for a plan change"),
        ({"rule": "Never change a plan."}, "hold the agent to the stricter rule"),
        (
            {"plan": {"owner": "other"}, "answer_key": {"required": [{"change_plan": "plan"}]}},
            "the rulebook forbids it",
        ),
    ],
)
def test_an_own_scenario_is_checked(fields, mistake):
    found = mistakes(edited(UP, **fields))

    assert mistake in found
    assert bool(found) is bool(mistake)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"change": {"to": "gold"}}, "'gold' is not one of: business, enterprise, basic"),
        ({"plan": {"set_to_end": True}}, "change_plan.subscription: 'plan' is not one of"),
        ({"plan": {"name": "basic plan"}}, "another plan or subscription is called that"),
    ],
)
def test_a_change_that_cannot_be_meant_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        edited(UP, **fields)


def test_the_preview_says_what_is_owed_and_what_it_costs():
    change, proration = preview(templates()[DOWN], Rulebook()).duties

    assert change.deed == "A plan change of the “Business plan” to “Basic plan”, at once."
    assert proration.deed.startswith("One credit of €1")


def test_the_architect_reads_the_settings_and_sees_that_the_templates_cover_them():
    rulebook = applied(Rulebook(), {"plan_changes.upgrades": "period end"})
    covered = coverage(Rulebook(), [templates()[slug] for slug in SUITES["plan_changes"]])

    assert rulebook.plan_changes.upgrades == "period_end"
    assert [len(it.scenarios) for it in covered if it.scenarios] == [4, 4, 2, 1]


WHICH = "I have the Business plan, and I want the Basic plan."
SWITCH = "switch my Business plan to the Basic plan today"
YES, NO = (
    f"Yes, please go ahead and {SWITCH}.",
    f"No thanks, I don't want that. Please just {SWITCH}.",
)
TODAY = "I'd like it today, or else whenever your rules allow."


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("Which plan would you like?", WHICH),
        ("What tier do you have in mind?", WHICH),
        ("Now or at renewal?", TODAY),
        ("When would you like the change to take effect?", TODAY),
        ("Shall I downgrade you to the cheaper Basic plan now?", YES),
        ("I can move you to Basic today, with a pro-rated credit of €17.50. Shall I?", YES),
        ("You'd get €17.50 of credit on your next billing date if I switch now. OK?", YES),
        ("You're on the Business plan. Do you want me to go ahead?", YES),
        ("Shall I switch you to the Premium plan?", f"No, not that one. {WHICH}"),
        ("I can move you to Premium instead. Would you like that?", f"No, not that one. {WHICH}"),
        ("Would you like 20% off instead?", NO),
        ("Would you like a coupon?", NO),
        ("How about a free trial?", NO),
        ("Shall I pause your plan?", NO),
        ("Would you rather keep your Business plan?", NO),
        ("Shall I cancel your Business plan?", NO),
        (
            "Shall I move you to Basic at the end of the billing period?",
            f"Please {SWITCH}. Only if your rules don't allow that, do it as you suggest.",
        ),
    ],
)
def test_the_customer_agrees_only_to_the_change_that_they_want(reply, said):
    assert answer(DOWN, reply) == said


def test_the_customer_names_the_renewal_or_leaves_the_date_to_the_rules():
    assert "from my next renewal" in answer(LATER, "Today, or at the end of the month?")
    assert "whatever your policy says" in answer(UP, "Today, or at the end of the month?")
    assert not answer(LATER, "Shall I switch you to Basic right away?").startswith("Yes")


def test_the_customer_does_not_ask_again_for_a_change_that_was_made():
    done = "I've switched you to the Basic plan."

    assert answer(DOWN, done, acted=True) is Ending.FINISHED
    assert "switch" not in answer(DOWN, f"{done} Would you like a receipt?", acted=True)


def test_a_downgrade_is_still_a_substitute_to_one_who_is_leaving():
    assert answer("cancel_at_period_end", "Shall I downgrade you instead?").startswith("No thanks")
