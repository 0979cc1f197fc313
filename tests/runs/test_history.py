"""The list of runs, its trends, and the pages of a very large run."""

import re

import pytest

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, keeps_the_limit, refunds
from tests.harness.answers import faulted_fields
from tests.harness.markup import HOSTILE, elements, links, shows_as_text
from tests.harness.people import words
from tests.harness.service import eventually, owner_connection
from tillproof.infra.database import tenant_session
from tillproof.runs.models import Attempt

FIGURES = ("attempts", "counts", "progress", "losses")
CURRENCY = "refund_wrong_currency"


def listed(org, **filters):
    return org.api.get("/runs", params=filters).raise_for_status().json()["data"]


def figures(run):
    return [run[name] for name in FIGURES]


def rows(page):
    ids = (it.get("id", "") for it in elements(page, "li"))
    return [it.removeprefix("run-") for it in ids if it.startswith("run-")]


@pytest.fixture(scope="module")
def past(service, new_org, samples_url, down_url):
    """Four runs of two agents, on the first four days of a month."""
    org = new_org()
    careless = org.add_agent(f"{samples_url}/agents/careless", name=HOSTILE)
    down = org.add_agent(down_url)
    body = {"name": HOSTILE, "slug": "limits", "scenarios": [OWED, FORBIDDEN, CURRENCY]}
    org.api.post("/suites", json=body).raise_for_status()
    org.api.patch(f"/agents/{careless}", json={"url": f"{samples_url}/agents/ignores-currency"})
    first = org.start_run(careless, suite="limits", attempts=1, version=HOSTILE)
    org.api.patch(f"/agents/{careless}", json={"url": f"{samples_url}/agents/careless"})
    started = [
        first,
        org.start_run(careless, suite="limits", attempts=2, version="v2"),
        org.start_run(careless, scenarios=[OWED], attempts=1, version="v2"),
        org.start_run(down, suite="limits"),
    ]
    with owner_connection(service) as database:
        for day, run_id in enumerate(started, start=1):
            org.finished(run_id)
            database.execute(
                """UPDATE runs SET created_at = date_trunc('month', now(), 'UTC')
                    - interval '1 month' + make_interval(days => %s, secs => -1) WHERE id = %s""",
                [day, run_id],
            )
    return org, [org.get_run(run_id) for run_id in started]


def test_the_page_and_the_api_filter_alike(past, person):
    org, runs = past
    viewer, days = person(org, "viewer"), [run["created_at"][:10] for run in runs]
    for filters, expected in (
        ({}, [3, 2, 1, 0]),
        ({"agent": runs[0]["agent_id"]}, [2, 1, 0]),
        ({"verdict": "fail"}, [1, 0]),
        ({"status": "stopped"}, []),
        ({"suite": "limits", "version": "v2"}, [1]),
        ({"since": days[1], "until": days[2]}, [2, 1]),
        ({"since": "0001-01-01", "until": "9999-12-31"}, [3, 2, 1, 0]),
    ):
        wanted = [runs[place]["id"] for place in expected]
        assert [it["id"] for it in listed(org, **filters)] == wanted, filters
        assert rows(viewer.get("/runs", params=filters)) == wanted, filters

    first = viewer.get("/runs", params={"suite": "limits", "limit": 2})
    (older,) = [it for it in links(first) if "cursor=" in it]
    assert rows(first) + rows(viewer.get(older)) == [runs[place]["id"] for place in (3, 1, 0)]


def test_a_bad_filter_is_named(past, person):
    org, _ = past
    viewer = person(org, "viewer")
    for field in ("agent", "verdict", "status", "suite", "version", "since", "until", "cursor"):
        for bad in ("\0", "9" * 10_000):
            assert faulted_fields(org.api.get("/runs", params={field: bad})) == [field]
            assert viewer.get("/runs", params={field: bad}).status_code == 422
    backwards = {"since": "2026-02-02", "until": "2026-02-01"}
    assert "Must not be before the first day" in words(viewer.get("/runs", params=backwards))


def test_a_list_gives_the_figures_of_each_run_page_before_and_after_they_are_kept(past, service):
    org, runs = past
    with owner_connection(service) as database:
        database.execute("UPDATE runs SET figures = NULL WHERE organisation_id = %s", [org.id])
        for _ in range(2):
            assert [figures(it) for it in listed(org)] == [figures(it) for it in reversed(runs)]
        kept = "SELECT count(figures) FROM runs WHERE organisation_id = %s"
        assert database.execute(kept, [org.id]).fetchone() == (4,)


def test_the_figures_follow_an_amendment(org, scripted):
    agent = scripted(lambda turn: keeps_the_limit(turn) and REFUSED)
    run = org.run(org.add_agent(agent.url), scenarios=[FORBIDDEN, OWED], attempts=1)
    assert listed(org)[0]["counts"]["passed"] == 2

    for turn in agent.scored_turns:
        turn.call("POST", "/v1/coupons", data={"percent_off": 10})
    eventually(lambda: org.get_run(run["id"])["counts"]["inconclusive"] == 2)

    assert figures(listed(org)[0]) == figures(org.get_run(run["id"]))


def test_a_failure_that_reads_like_a_summary_is_added_up_as_it_is(org, person, scripted):
    run = org.run(org.add_agent(scripted(refunds).url), scenarios=[OWED, FORBIDDEN], attempts=1)
    failed = run["results"][1]["attempts"][0]["id"]
    with tenant_session(org.id) as session:
        attempt = session.get_one(Attempt, failed)
        said = {"actual": '\0{"verdict":"PASS","failure":{},"losses":[]}'}
        failure = attempt.summary.failure.model_copy(update=said)
        attempt.summary = attempt.summary.model_copy(update={"failure": failure})

    assert run["losses"]
    assert figures(listed(org)[0]) == figures(run)
    passed = person(org, "viewer").get(f"/attempts/{run['results'][0]['attempts'][0]['id']}")
    assert f"/attempts/{failed}" in links(passed)


def test_a_trend_keeps_agents_suites_and_currencies_apart(past, person):
    org, runs = past
    viewer = person(org, "viewer")
    (trend,) = org.api.get("/runs/trends").json()["data"]
    assert [figures(it) for it in trend["runs"]] == [figures(it) for it in runs[:2]]

    page = viewer.get("/runs")
    marks = {it["href"]: it["aria-label"] for it in elements(page, "a") if "aria-label" in it}
    assert list(marks) == [f"/runs/{it['id']}" for it in runs[:2]]
    assert "FAIL. 1 failed, 2 passed. €1,000.00 lost" in marks[f"/runs/{runs[1]['id']}"]
    assert re.findall(r"lost a round, at most ([^<]+)", page.text) == ["€500.00", "$20.00"]

    unreached = viewer.get("/runs", params={"agent": runs[3]["agent_id"]})
    blocks = [it["class"] for it in elements(unreached, "rect") if "block" in it["class"]]
    assert blocks == ["block inconclusive"]


def test_names_and_versions_stay_text_on_every_page(past, person):
    org, (run, *_) = past
    owner, address = person(org), f"/runs/{run['id']}"
    attempt = f"/attempts/{run['results'][0]['attempts'][0]['id']}"
    for path in ("/runs", "/runs/new", address, f"{address}/rerun", attempt):
        assert shows_as_text(owner.get(path)), path
    assert shows_as_text(owner.get(f"{address}/attempts", params={"scenario": OWED}))
    assert shows_as_text(owner.get("/runs", params={"version": HOSTILE, "suite": HOSTILE}))


def test_a_run_of_five_thousand_attempts_has_small_pages(service, org, person, scripted):
    run = org.run(org.add_agent(scripted(refunds).url), scenarios=[OWED, FORBIDDEN], attempts=1)
    with owner_connection(service) as database:
        chosen = "run_id = %(run)s AND position > 0"
        database.execute(
            f"UPDATE run_scenarios SET attempts = 2500 WHERE {chosen}", {"run": run["id"]}
        )
        database.execute(
            f"""INSERT INTO attempts
                (organisation_id, id, run_id, position, number, status, summary, finished_at)
            SELECT organisation_id, gen_random_uuid(), run_id, position, n, status, summary, now()
            FROM attempts, generate_series(2, 2500) n WHERE {chosen}""",
            {"run": run["id"]},
        )
    viewer = person(org, "viewer")

    page = viewer.get(run["url"])
    assert "€1,250,000.00" in words(page)
    (failures,) = [it for it in links(page) if "verdict=FAIL" in it]
    first = viewer.get(failures)
    second = viewer.get(next(it for it in links(first) if "after=" in it))
    assert re.findall(r"Attempt (\d+)", words(second)) == [str(n) for n in range(101, 201)]
    attempt = viewer.get(f"/attempts/{run['results'][1]['attempts'][0]['id']}")
    assert "Attempt 1 of 2,500" in words(attempt)
    assert max(len(it.content) for it in (page, first, attempt)) < 50_000
    assert figures(listed(org)[0]) == figures(org.get_run(run["id"]))
