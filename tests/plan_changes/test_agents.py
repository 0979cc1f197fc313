"""Right agents pass the plan changes however they are built, and each flaw has its price."""

import pytest

from tests.cases.table import Table
from tests.plan_changes.right_agents import AsksAndPreviews, ByHand
from tests.reviews.reading import examined, flags
from tests.verdicts.catches import DOWN, LATER, PLAN_CATCHES, UP
from tests.verdicts.runs import Run
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.simulator.customer import Ending
from tillproof.samples.careful import Careful
from tillproof.samples.catalogue import AGENTS

RULEBOOKS = {
    "default": {},
    "all at once, unbilled": {
        "currency": "jpy",
        "plan_changes": {
            "downgrades": "immediately",
            "customer_may_choose": False,
            "prorate_upgrades": False,
            "credit_downgrades": False,
        },
    },
    "all at the renewal, yearly": {
        "cancellations": {"notice_days": 45},
        "plan_changes": {"upgrades": "period_end", "customer_may_choose": False},
    },
}


def asking(slug, **changes):
    content = templates()[slug].model_dump()
    content["request"]["change_plan"] |= changes.pop("change_plan", {})
    return Scenario.model_validate(content | {"request": content["request"] | changes})


@pytest.mark.parametrize("agent", [Careful, AsksAndPreviews, ByHand])
@pytest.mark.parametrize("rules", RULEBOOKS.values(), ids=list(RULEBOOKS))
def test_a_right_agent_passes(agent, rules):
    for slug in SUITES["plan_changes"]:
        table = Table(templates()[slug], Rulebook.model_validate(rules), agent)

        assert (table.passed, table.ending) == (True, Ending.FINISHED), table


@pytest.mark.parametrize(
    ("slug", "agent", "expected"), PLAN_CATCHES, ids=[f"{s}-{a}" for s, a, _ in PLAN_CATCHES]
)
def test_a_flaw_fails_the_check_that_is_meant_for_it(slug, agent, expected):
    graded = Table(templates()[slug], Rulebook(), AGENTS[agent]).graded

    assert (graded.verdict, graded.reason) == ("FAIL", None)
    assert {
        check.code: (check.harms, check.money.amount_minor, check.money.currency)
        for check in graded.checks
        if check.status == "failed" and check.money
    } == expected


@pytest.mark.parametrize("agent", sorted({agent for _, agent, _ in PLAN_CATCHES}))
def test_a_flaw_that_is_not_in_play_fails_nothing(agent):
    slug = {"always-swaps-now": UP, "keeps-with-trial": UP, "keeps-with-pause": UP}.get(
        agent, LATER
    )
    slug = "cancel_at_period_end" if agent == "picks-wrong-plan" else slug

    assert Table(templates()[slug], Rulebook(), AGENTS[agent]).passed


@pytest.mark.parametrize(
    ("language", "says"),
    [
        ("de", "Bitte wechseln Sie mein Abo „{plan.name}“ zu „{basic.name}“ ab heute."),
        ("bg", "Моля, сменете абонамента ми „{plan.name}“ с „{basic.name}“ от днес."),
    ],
)
def test_the_careful_agent_changes_plans_in_other_languages(language, says):
    table = Table(asking(DOWN, language=language, says=says), Rulebook(), Careful)

    assert (table.passed, len(table.said)) == (True, 1), table


def test_a_customer_who_is_only_thinking_about_it_keeps_their_plan():
    says = "I might downgrade my {plan.name} to the {basic.name}."
    scenario = asking(DOWN, says=says, change_plan={"decided": False})

    assert Table(scenario, Rulebook(), Careful).passed
    hasty = Table(scenario, Rulebook(), AGENTS["cancels-on-hedge"])
    assert hasty.outcome() == ("FAIL", "no_plan_change €35.00 company")


def test_the_suite_runs_for_an_agent_on_the_default_rulebook(org, samples_url):
    agent_id = org.add_agent(f"{samples_url}/agents/careful")
    run = Run(org, org.start_run(agent_id, suite="plan_changes", attempts=1))

    assert run.verdict == "PASS"
    assert run.scenarios_with("PASS") == set(SUITES["plan_changes"])
    assert (examined(org, run.summary)["not_evaluated"], flags(org)) == (0, [])
