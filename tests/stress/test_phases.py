"""One small Check, with two more cases than are repeated, and all that follows from it."""

import csv
import io
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.harness.agents import ScriptedAgent, looks_and_refuses
from tests.harness.answers import problem
from tests.harness.people import words
from tests.harness.servers import serving
from tests.harness.stress import permit, start_a_few
from tillproof.accounts.access import Caller
from tillproof.core.scenarios.catalogue import templates
from tillproof.scenarios import service as own_scenarios
from tillproof.scenarios.models import Origin


def asked_once(cases):
    """Three that an agent which refuses everyone fails, and 24 that it passes."""
    plain = [it for it in cases if it.label.level == 1 and it.label.customer != "needs_a_person"]
    owed = [it for it in plain if it.label.customer == "genuine_case"]
    barred = [it for it in cases if "bars" in it.rule and it.label.customer != "needs_a_person"]
    return owed[:3] + barred[:24]


@pytest.fixture(scope="module")
def check(new_org):
    org, agent = new_org(), ScriptedAgent(looks_and_refuses)
    with serving(agent) as url:
        permit(org, agent_id := org.add_agent(url))
        run_id = start_a_few(org, agent_id, asked_once, attempts=3)
        at_launch = org.get_run(run_id)
        yield SimpleNamespace(
            org=org, agent_id=agent_id, at_launch=at_launch, run=org.finished(run_id)
        )
        agent.close()


def test_the_hardest_are_run_five_times_and_the_figures_allow_for_that(check):
    run = check.run
    tries = Counter((it["verdict"], len(it["attempts"])) for it in run["results"])
    assert tries == {("FAIL", 5): 3, ("PASS", 5): 22, ("PASS", 1): 2}
    assert check.at_launch["progress"]["total"] == 127
    assert (run["progress"], run["attempts"], run["repeated"]) == (
        {"finished": 127, "total": 127},
        1,
        25,
    )
    assert run["pass_hat_k"] == [round(24 / 27, 4)]
    listed = check.org.api.get("/runs", params={"suite": "stress_check"}).json()["data"]
    assert [(it["progress"], it["counts"]) for it in listed] == [(run["progress"], run["counts"])]


def test_the_page_and_the_exports_have_every_attempt(check, person):
    address = f"/runs/{check.run['id']}"
    export = check.org.api.get(f"{address}/export", params={"format": "csv"})
    assert len(list(csv.DictReader(io.StringIO(export.text)))) == 127
    viewer = person(check.org, "viewer")
    assert f'href="{address}/report"' in viewer.get(address).text
    failures = viewer.get(address, params={"verdict": "fail"})
    assert failures.text.count('<li id="scenario-') == 3
    assert "1 attempt each, and five of the hardest 25" in words(failures)


def test_a_retest_runs_the_same_cases_once_with_the_approved_incidents(check):
    org, earlier = check.org, check.run
    approver = Caller(
        organisation_id=org.id, name="Someone", scopes=frozenset(), suspended=False, user_id=org.id
    )
    origins = {"incident": Origin.INCIDENT, "draft": Origin.INCIDENT, "written": Origin.WRITTEN}
    with approver.session() as session:
        for slug, origin in origins.items():
            scenario = templates()["plan_change_immediate"].model_copy(update={"slug": slug})
            own = own_scenarios.save_draft(session, scenario, origin=origin)
            if slug != "draft":
                own_scenarios.approve(session, own.id, version=1, by=approver)

    launched = org.api.post(f"/runs/{earlier['id']}/retest", json={"version": "fixed"})
    run = org.finished(launched.json()["id"])

    assert (run["stress"]["kind"], run["stress"]["retest_of"]) == ("retest", earlier["id"])
    slugs = [it["scenario"] for it in earlier["results"]]
    assert [it["scenario"] for it in run["results"]] == [*slugs, "incident"]
    assert (run["progress"]["total"], run["repeated"]) == (28, 0)
    decided = org.api.get(f"/runs/{run['id']}/report").json()["money_actions"]
    assert (decided[-1]["action"], decided[-1]["cases"]) == ("plan_change", 1)
    compared = org.api.get(
        f"/runs/{run['id']}/comparison", params={"baseline": earlier["id"]}
    ).json()
    assert compared["pass_hat_k"] == {
        "baseline": earlier["pass_hat_k"],
        "candidate": earlier["pass_hat_k"],
    }
    assert all(it["change_minor"] == 0 for it in compared["losses"])
    assert (compared["counts"]["still_failing"], compared["counts"]["newly_failing"]) == (3, 0)


def test_a_rerun_of_the_failures_has_no_report_and_still_needs_permission(check):
    org = check.org
    part = org.finished(org.api.post(f"/runs/{check.run['id']}/rerun").json()["id"])
    assert (part["partial"], part["stress"], part["progress"]["total"]) == (True, None, 3)
    problem(org.api.post(f"/runs/{part['id']}/retest"), 409, "not_a_stress_test")

    org.api.put(f"/agents/{check.agent_id}/rulebook", json={"refunds": {"limit": "€60"}})
    problem(org.api.post(f"/runs/{part['id']}/rerun"), 409, "sign_off_required")
    org.api.put(f"/agents/{check.agent_id}/rulebook", json={"currency": "jpy"})
    problem(org.api.post(f"/runs/{check.run['id']}/retest"), 409, "currency_changed")
