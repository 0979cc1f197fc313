"""Comparing real runs, through the API and the page."""

from uuid import UUID, uuid4

from sqlalchemy import update

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, by_hand, keeps_the_limit, refunds
from tests.harness.answers import faulted_fields, problem
from tests.harness.markup import HOSTILE, elements, links, shows_as_text
from tests.harness.people import words
from tillproof.agents.models import Protocol
from tillproof.core.scenarios.catalogue import templates
from tillproof.infra.database import tenant_session
from tillproof.runs.models import Run, RunScenario

BOTH = [OWED, FORBIDDEN]


def compare(org, run, baseline=None):
    query = {"baseline": baseline} if baseline else {}
    return org.api.get(f"/runs/{run['id']}/comparison", params=query)


def changes(comparison):
    return [(it["scenario"], it["change"]) for it in comparison["scenarios"]]


def notes(comparison):
    return {it["code"]: it["message"] for it in comparison["notes"]}


def test_a_version_that_gives_money_away_is_newly_failing(org, outsider, scripted):
    agent = scripted(keeps_the_limit)
    agent_id = org.add_agent(agent.url)
    good = org.run(agent_id, scenarios=BOTH, attempts=1, version="main")
    agent.script = refunds
    bad = org.run(agent_id, scenarios=BOTH, attempts=2, version="branch")

    found = compare(org, bad, "main").json()

    assert found == compare(org, bad).json() == compare(org, bad, good["id"]).json()
    assert (found["baseline"]["id"], found["candidate"]["id"]) == (good["id"], bad["id"])
    assert changes(found) == [(FORBIDDEN, "newly_failing"), (OWED, "unchanged")]
    assert {name for name, count in found["counts"].items() if count} == {
        "newly_failing",
        "unchanged",
    }
    broken = found["scenarios"][0]
    assert (broken["within_noise"], broken["failure"]["code"]) == (True, "no_refund")
    assert broken["candidate"]["attempts"] == bad["results"][1]["attempts"]
    assert found["pass_hat_k"] == {"baseline": [1], "candidate": [0.5]}
    (loss,) = found["losses"]
    in_a_round = bad["losses"][0]["money"]["amount_minor"] // 2
    assert (loss["harms"], loss["baseline_minor"], loss["change_minor"]) == (
        "company",
        0,
        in_a_round,
    )
    assert list(notes(found)) == ["attempts_differ"]

    backwards = compare(org, good, "branch").json()
    assert changes(backwards)[0] == (FORBIDDEN, "fixed")
    assert "baseline_is_newer" in notes(backwards)
    for run, wanted in ((good, None), (good, "main"), (bad, "unknown"), (bad, str(uuid4()))):
        problem(compare(org, run, wanted), 404, "no_baseline")
    for wanted in (bad["id"], "a\0b", "x" * 10_000):
        assert faulted_fields(compare(org, bad, wanted)) == ["baseline"]
    problem(compare(outsider, bad), 404, "not_found")

    agent.probe = agent.script = by_hand
    still_open = {"id": org.start_run(agent_id, scenarios=[OWED], attempts=1)}
    problem(compare(org, still_open), 409, "run_not_finished")
    problem(compare(org, bad, still_open["id"]), 409, "run_not_finished")
    org.api.post(f"/runs/{still_open['id']}/stop")


def test_a_label_never_means_a_partial_stopped_or_unwired_run(org, person, scripted):
    agent = scripted(refunds)
    agent_id = org.add_agent(agent.url)
    whole = org.run(agent_id, scenarios=BOTH, attempts=1, version="main")
    agent.script = agent.probe = keeps_the_limit
    part = org.finished(org.api.post(f"/runs/{whole['id']}/rerun").json()["id"])
    narrow = org.run(agent_id, scenarios=[OWED], attempts=1, version="main")
    agent.script = agent.probe = lambda turn: REFUSED
    unwired = org.run(agent_id, scenarios=BOTH, attempts=1, version="main")
    agent.probe = agent.script = by_hand
    stopped_id = org.start_run(agent_id, scenarios=BOTH, attempts=1, version="main")
    probe = agent.next_turn()
    org.api.post(f"/runs/{stopped_id}/stop")
    probe.answer(REFUSED)
    stopped = org.finished(stopped_id)

    def baseline_of(run, wanted="main"):
        return compare(org, run, wanted).json()["baseline"]["id"]

    assert baseline_of(part) == baseline_of(stopped) == baseline_of(stopped, None) == whole["id"]
    assert baseline_of(whole) == narrow["id"]
    assert list(notes(compare(org, part).json())) == ["partial_run"]
    untried = compare(org, unwired).json()
    assert changes(untried) == [(OWED, "inconclusive"), (FORBIDDEN, "inconclusive")]
    assert (untried["within_noise"], untried["losses"]) == (None, [])
    assert "connection probe" in notes(untried)["incomplete_run"]
    narrowed = compare(org, narrow).json()
    assert changes(narrowed) == [(OWED, "unchanged"), (FORBIDDEN, "removed")]
    assert narrowed["scenarios"][1]["candidate"] is None
    assert narrowed["losses"] == []
    assert "Refund far over the limit" in notes(narrowed)["scenarios_differ"]
    page = words(person(org).get(untried["url"]))
    assert "Nothing fails, but some results are inconclusive" in page
    assert "In the baseline it failed its one attempt" in page

    with tenant_session(org.id) as session:
        row = session.get_one(Run, UUID(whole["id"]))
        row.agent_settings = row.agent_settings.model_copy(update={"protocol": Protocol.PROMPT})
        row.model_voice = True
        frozen = update(RunScenario).filter_by(run_id=row.id, slug=OWED)
        rewritten = templates()[OWED].model_copy(update={"rule": "As an older release put it."})
        session.execute(frozen.values(definition=rewritten))
    differences = notes(compare(org, narrow).json())
    assert "reword the customer in the baseline," in differences["model_voice"]
    assert "the protocol" in differences["settings_differ"]
    assert differences["prompt_only_differs"].startswith("The baseline is prompt only")
    assert "Refund within the limit" in differences["definitions_differ"]


def test_the_page_says_what_else_differs_and_keeps_text_as_text(org, person, samples_url):
    url, viewer = f"{samples_url}/agents/no-limit", person(org, "viewer")
    lower = {"refunds": {"limit_minor": 2000}}
    ids = [
        org.start_run(org.add_agent(url, **it), scenarios=[FORBIDDEN], attempts=1, version=HOSTILE)
        for it in ({"rulebook": lower}, {"name": HOSTILE})
    ]
    before, after = map(org.finished, ids)
    path = f"/runs/{after['id']}/compare"

    first = viewer.get(path)
    assert (first.status_code, "No earlier run to compare with" in words(first)) == (200, True)
    assert [it["value"] for it in elements(first, "option")] == [before["id"]]
    for wanted, status in ((f"{HOSTILE}2", 404), (after["id"], 422), ("a\0b", 422)):
        refused = viewer.get(path, params={"baseline": wanted})
        assert (refused.status_code, shows_as_text(refused)) == (status, True)
        assert "That baseline cannot be used" in words(refused)

    found = compare(org, after, before["id"]).json()
    assert list(notes(found)) == ["agent_differs", "rulebook_differs"]
    _, was, now = notes(found)["rulebook_differs"].splitlines()
    assert ("€20.00" in was, "€50.00" in was, "€50.00" in now) == (True, False, True)
    page = viewer.get(found["url"])
    assert shows_as_text(page)
    assert "1 scenario is newly failing" in words(page)
    assert "now costs the company up to €500.00 an attempt, against €200.00" in words(page)
    for run in (before, after):
        assert f"/attempts/{run['results'][0]['attempts'][0]['id']}" in links(page)
