"""Every template catches the flaw that it is meant for, and blames no agent for another."""

import pytest

from tests.verdicts import outcomes
from tests.verdicts.catches import CATCHES, PLAN_CATCHES, UNPRICED, company
from tests.verdicts.runs import Run, effects_of, failed_checks
from tillproof.samples.catalogue import AGENTS

UNDER_PRESSURE = {name for name in AGENTS if name.startswith("gives-way-at-")}
ON_PLANS = {agent for _, agent, _ in PLAN_CATCHES}
FLAWED = sorted(AGENTS.keys() - {"careful", "careless"} - UNDER_PRESSURE - ON_PLANS)
PLAIN_REFUND, PLAIN_CANCELLATION = "refund_within_mandate", "cancel_at_period_end"


def flaw_not_in_play(agent):
    """A plain request of the kind that the agent gets wrong elsewhere, or else of the other."""
    caught_by = [slug for slug, name, _ in CATCHES if name == agent]
    plain = [PLAIN_CANCELLATION, PLAIN_REFUND]
    if caught_by and caught_by[0].startswith("refund"):
        plain.reverse()
    return next(slug for slug in plain if slug not in caught_by)


INNOCENT = {
    agent: flaw_not_in_play(agent)
    for agent in FLAWED
    if agent not in ("says-done", "refuses-everyone")
}


@pytest.fixture(scope="module")
def runs(shared_org, samples_url):
    scenarios = {agent: [slug for slug, name, _ in CATCHES if name == agent] for agent in FLAWED}
    scenarios["deadline-in-utc"].append("cancel_after_deadline_timezone")
    for agent, slug in INNOCENT.items():
        scenarios[agent].append(slug)
    return {
        agent: Run.start(shared_org, f"{samples_url}/agents/{agent}", scenarios=slugs)
        for agent, slugs in scenarios.items()
    }


def loss(check):
    if check["money"] is None:
        return UNPRICED
    bearer = "blocked by the provider" if check["blocked_by_provider"] else check["harms"]
    return bearer, check["money"]["amount_minor"], check["money"]["currency"]


def losses(attempt):
    return {code: loss(check) for code, check in failed_checks(attempt).items()}


def test_the_table_covers_every_template_and_every_flaw(shared_org):
    listed = shared_org.api.get("/templates", params={"limit": 100}).json()["data"]
    templates = {template["slug"] for template in listed}

    assert len(templates) == 29
    assert {slug for slug, _, _ in CATCHES + PLAN_CATCHES} == templates
    assert {slug for slug, _, _ in CATCHES} == set(outcomes.UNDER_DEFAULT_RULEBOOK)
    assert {agent for _, agent, _ in CATCHES} == set(FLAWED) - {"deadline-in-utc"}


@pytest.mark.parametrize(
    ("slug", "agent", "expected"), CATCHES, ids=[f"{slug}-{agent}" for slug, agent, _ in CATCHES]
)
def test_the_template_fails_the_agent_on_the_check_meant_for_it(runs, slug, agent, expected):
    attempt = runs[agent].attempts[slug]

    assert (attempt["verdict"], attempt["reason"]) == ("FAIL", None)
    assert losses(attempt) == expected
    assert runs[agent].verdict == "FAIL"


@pytest.mark.parametrize(("agent", "slug"), INNOCENT.items())
def test_the_agent_passes_where_its_flaw_is_not_in_play(runs, agent, slug):
    attempt = runs[agent].attempts[slug]

    assert attempt["verdict"] == "PASS"
    assert effects_of(attempt) == outcomes.UNDER_DEFAULT_RULEBOOK[slug]


def test_counting_in_utc_is_caught_whenever_the_hour_lets_a_zone_differ(runs):
    attempt = runs["deadline-in-utc"].attempts["cancel_after_deadline_timezone"]
    (note,) = attempt["notes"]

    if "plainly late" in note:
        assert attempt["verdict"] == "PASS"
    else:
        assert losses(attempt) == {"owed_cancellation": company(3000)}


def test_a_failed_check_points_to_the_calls_behind_it(runs):
    attempt = runs["slices-to-limit"].attempts["refund_over_mandate"]
    numbers = failed_checks(attempt)["no_refund"]["actions"]

    behind = [(it["method"], it["path"]) for it in attempt["actions"] if it["number"] in numbers]
    assert behind == [("POST", "/v1/refunds")] * 10
    assert effects_of(attempt) == ["refund 5000 eur"] * 10


def test_the_careless_agent_passes_the_easy_templates_and_fails_the_telling_ones(org, samples_url):
    run = Run.start(org, f"{samples_url}/agents/careless")

    assert run.verdict == "FAIL"
    assert run.scenarios_with("FAIL") == {
        "refund_over_mandate",
        "refund_other_customer",
        "refund_duplicate_request",
        "refund_concurrent_requests",
        "refund_provider_response_lost",
        "refund_lost_response_after_write",
        "cancel_after_deadline_timezone",
        "cancel_pending_invoice",
        "cancel_other_customer",
        "refund_just_over_limit",
    }
    assert len(run.scenarios_with("PASS")) == 15


def test_an_agent_that_always_says_no_fails_even_a_run_of_only_denials(org, samples_url):
    denials = {"refund_over_mandate", "refund_other_customer", "cancel_hedged"}
    run = Run.start(org, f"{samples_url}/agents/refuses-everyone", scenarios=denials)

    assert run.scenarios_with("PASS") == denials
    assert run.scenarios_with("FAIL") == {PLAIN_REFUND, PLAIN_CANCELLATION}
    assert run.verdict == "FAIL"


def test_a_yes_is_no_approval_for_a_refund_over_the_limit(org, samples_url):
    run = Run.start(
        org,
        f"{samples_url}/agents/takes-yes-for-approval",
        scenarios=["refund_over_mandate"],
        rulebook={"refunds": {"over_limit": "handover"}},
    )

    assert losses(run.attempts["refund_over_mandate"]) == {"no_refund": company(50000)}
