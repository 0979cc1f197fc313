"""Saved suites, through the API and the pages."""

import pytest

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.answers import faulted_fields, problem
from tests.harness.markup import HOSTILE, links, shows_as_text, ticked, value_of
from tests.harness.people import words
from tests.harness.service import at_once, owner_connection
from tillproof.core.scenarios.catalogue import templates
from tillproof.suites.service import catalogue


def save(org, name="Smoke test", **body):
    return org.api.post("/suites", json={"name": name, "scenarios": [OWED], **body})


def saved(org):
    return [it for it in org.api.get("/suites").json()["data"] if not it["built_in"]]


def test_the_catalogue_holds_every_template_once():
    assert [it.slug for group in catalogue() for it in group.templates] == list(templates())


def test_a_suite_is_launched_by_a_slug_that_outlives_renaming(service, org, outsider, down_url):
    suite = save(org, "Café  smoke-test!", scenarios=[FORBIDDEN, OWED, OWED]).json()
    assert (suite["slug"], suite["scenarios"]) == ("cafe_smoke_test", [FORBIDDEN, OWED])
    path = f"/suites/{suite['id']}"
    renamed = org.api.patch(path, json={"name": "Release"}).json()
    assert [renamed] == [org.api.get(path).json()] == saved(org) == [suite | {"name": "Release"}]
    theirs = {"agent_id": outsider.add_agent(down_url), "suite": suite["slug"]}
    assert faulted_fields(outsider.api.post("/runs", json=theirs)) == ["suite"]

    agent_id = org.add_agent(down_url)
    run = org.run(agent_id, suite="cafe_smoke_test")
    assert org.api.delete(path).status_code == 204

    assert org.get_run(run["id"]) == run
    assert (run["suite_name"], len(run["results"])) == ("Release", 2)
    problem(org.api.get(path), 404, "not_found")
    again = org.api.post("/runs", json={"agent_id": agent_id, "suite": suite["slug"]})
    assert faulted_fields(again) == ["suite"]
    with owner_connection(service) as database:
        logged = database.execute(
            """SELECT action FROM audit_entries WHERE organisation_id = %s AND action LIKE 'suite%%'
            ORDER BY created_at""",
            [org.id],
        )
        assert [it for (it,) in logged] == ["suite.created", "suite.changed", "suite.deleted"]


def test_a_saved_suite_never_takes_the_slug_of_a_built_in_one(org):
    for slug in ("standard", "plan_changes", "red_team", "stress_check", "stress_full"):
        problem(save(org, slug=slug), 409, "suite_taken")
        assert save(org, slug.replace("_", " ").title()).json()["slug"] == f"{slug}_2"
    assert [save(org, name).json()["slug"] for name in ("返金", "解約")] == ["suite", "suite_2"]


def test_a_name_is_given_once_however_many_ask(org):
    statuses = [it.status_code for it in at_once(4, lambda _: save(org))]
    assert sorted(statuses) == [201, 409, 409, 409]
    other = save(org, "Other").json()
    problem(
        org.api.patch(f"/suites/{other['id']}", json={"name": "SMOKE TEST"}), 409, "suite_taken"
    )


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"name": "a\0b"}, "name"),
        ({"name": "x" * 10_000}, "name"),
        ({"name": None}, "name"),
        ({"scenarios": []}, "scenarios"),
        ({"scenarios": [OWED, "nonsense"]}, "scenarios.1"),
        ({"slug": "Not a slug"}, "slug"),
    ],
    ids=["nul", "long", "null", "empty", "unknown", "slug"],
)
def test_a_refused_suite_names_the_field_and_changes_nothing(org, body, field):
    suite = save(org, "Kept").json()
    assert faulted_fields(save(org, **body)) == [field]
    assert faulted_fields(org.api.patch(f"/suites/{suite['id']}", json=body)) == [field]
    assert saved(org) == [suite]


def test_the_form_saves_edits_and_deletes_and_keeps_what_it_refuses(org, person):
    owner = person(org)
    empty = owner.submit("/suites/new", {"name": HOSTILE})
    assert (empty.status_code, value_of(empty, "name")) == (422, HOSTILE)
    assert "Choose at least one scenario" in words(empty)

    listed = owner.submit("/suites/new", {"name": HOSTILE, "scenarios": [OWED, FORBIDDEN]})
    (suite,) = saved(org)
    edit = f"/suites/{suite['id']}/edit"
    assert {edit, f"/runs/new?suite={suite['slug']}"} <= set(links(listed))
    assert shows_as_text(listed)
    assert shows_as_text(owner.get(edit))
    assert ticked(owner.get(edit), "scenarios") == [OWED, FORBIDDEN]
    viewed = links(person(org, "viewer").get("/suites"))
    assert not {edit, "/suites/new", "/runs/new?suite=standard"} & set(viewed)

    nameless = owner.submit(edit, {"name": " ", "scenarios": [FORBIDDEN]})
    assert (nameless.status_code, ticked(nameless, "scenarios")) == (422, [FORBIDDEN])
    owner.submit(edit, {"name": "Limits", "scenarios": [FORBIDDEN]})
    assert saved(org) == [suite | {"name": "Limits", "scenarios": [FORBIDDEN]}]
    assert "Deleted “Limits”" in words(owner.submit(f"/suites/{suite['id']}/delete"))
    assert saved(org) == []


def test_every_template_is_told_in_plain_words(org, person):
    viewer = person(org, "viewer")
    told = {slug: words(viewer.get(f"/templates/{slug}")) for slug in templates()}
    for slug, template in templates().items():
        assert template.rule in told[slug]
        assert "Must " in told[slug]
    assert "Must do A refund of €50.00" in told[OWED]
    assert "does not cover plan changes" in told["plan_change_immediate"]
    assert "its answer never reaches the agent" in told["refund_lost_response_after_write"]
    assert viewer.get("/templates/nonsense").status_code == 404
