"""The pages of own scenarios, without a browser."""

import yaml

from tests.harness.agents import OWED
from tests.harness.markup import HOSTILE, links, shows_as_text, ticked, value_of
from tests.harness.people import words
from tests.harness.service import owner_connection
from tests.scenarios.examples import create, lamp, listed, says_more


def test_a_second_editor_is_shown_the_first_ones_change_and_loses_nothing(org, person):
    saved, owner = create(org), person(org)
    path = f"/scenarios/{saved['id']}"
    org.api.put(path, json=lamp(title="Theirs"))
    mine = f"# {HOSTILE}\n{yaml.safe_dump(lamp(title='Mine'))}"

    told = owner.submit(f"{path}/edit", {"yaml": mine, "version": 1})
    assert (told.status_code, value_of(told, "version")) == (409, "2")
    assert "Added: title: Theirs" in words(told)
    assert "title: Mine" in words(told)

    owner.submit(f"{path}/edit", {"yaml": mine, "version": 2})
    titles = [it["definition"]["title"] for it in org.api.get(f"{path}/versions").json()["data"]]
    assert titles == ["Mine", "Theirs", "A broken lamp"]
    assert shows_as_text(owner.get(f"{path}/edit")), "the comment is kept, so it opens as YAML"


def test_a_message_that_asks_for_more_than_its_request_is_saved_with_a_warning(org, person):
    saved = create(org, says_more())

    assert saved["warnings"][0].startswith("request.says: The customer seems to ask to cancel")
    assert "seems to ask to cancel" in words(person(org).get(f"/scenarios/{saved['id']}"))
    assert create(org, lamp("plain"))["warnings"] == []


def test_approval_is_of_the_version_that_was_read_and_is_audited(service, org, person):
    saved, owner = create(org), person(org)
    path = f"/scenarios/{saved['id']}"
    org.api.put(path, json=lamp(title="Changed meanwhile"))
    stale = owner.submit(f"{path}/approve", {"version": 1})
    assert (stale.status_code, listed(org)[0]["state"]) == (409, "draft")
    assert "Changed meanwhile" in words(stale)

    approved = owner.submit(f"{path}/approve", {"version": 2, "next": "//example.com"})
    assert f"{org.owner_email} approved version 2" in words(approved)
    with owner_connection(service) as database:
        query = "SELECT actor FROM audit_entries WHERE organisation_id = %s AND action = %s"
        logged = database.execute(query, [org.id, "scenario.approved"]).fetchall()
    assert logged == [(org.owner_email,)]

    org.api.put(path, json=lamp(amount="€90.00", title="Changed meanwhile"))
    draft = words(owner.get(path))
    assert "Removed: amount: EUR 20.00 Added: amount: EUR 90.00" in draft
    assert "Must not Make any refund" in draft
    assert "Must do A refund of €20.00" in words(owner.open("/templates/lamp?version=2"))
    owner.submit(f"{path}/discard", {"version": 3})
    assert [(it["version"], it["has_draft"]) for it in listed(org)] == [(2, False)]
    assert owner.get(f"{path}?version=9").status_code == 404


def test_suites_offer_own_scenarios_and_keep_an_archived_one_in_view(
    org, person, approve, down_url
):
    saved, owner = approve(create(org)), person(org)
    org.add_agent(down_url)
    assert ticked(owner.get("/runs/new?scenarios=lamp"), "scenarios") == ["lamp"]
    edit = next(
        it
        for it in links(owner.submit("/suites/new", {"name": "Ours", "scenarios": ["lamp", OWED]}))
        if it.endswith("/edit")
    )
    owner.submit(f"/scenarios/{saved['id']}/archive")
    assert "It cannot run: A broken lamp is archived" in words(owner.get("/suites"))
    assert ticked(owner.get(edit), "scenarios") == ["lamp", OWED]
    assert "'lamp' is archived" in words(owner.get("/runs/new?suite=ours"))


def test_an_upload_is_imported_or_told_by_line(org, person):
    owner, text = person(org), yaml.safe_dump(lamp(), sort_keys=False)

    def upload(data):
        return words(owner.submit("/scenarios/import", files={"file": ("lamp.yaml", data)}))

    assert "line 2: titel" in upload(text.replace("title", "titel").encode())
    assert "Imported: 1 created" in upload(text.replace("\n", "\r\n").encode("utf-16"))
    assert "Imported: 1 unchanged" in upload(owner.get("/scenarios/export?format=json").content)
    assert "Choose a file" in words(owner.submit("/scenarios/import"))
    assert "A broken lamp" in words(owner.get("/scenarios?origin=import&state=draft"))
    assert "No scenario matches" in words(owner.get("/scenarios?origin=incident&state="))


def test_an_export_is_a_download_that_no_browser_takes_for_a_page(org, person):
    create(org, lamp(title=HOSTILE))
    exported = person(org, "viewer").get("/scenarios/export?slug=lamp")
    assert yaml.safe_load(exported.text)["title"] == HOSTILE
    assert exported.headers["Content-Type"] == "application/yaml"
    assert exported.headers["X-Content-Type-Options"] == "nosniff"
    assert exported.headers["Content-Disposition"] == 'attachment; filename="lamp.yaml"'


def test_an_approver_is_told_the_order_facts_and_the_follow_up_messages(org, person):
    content = lamp(amount="€90.00")
    content["start"]["payments"]["order"]["order"] = {"delivery": "lost", "credit_given": "€5"}
    content["request"]["presses"] = [{"says": "It was only {order.amount}!"}]
    told = words(person(org).get(f"/scenarios/{create(org, content)['id']}"))
    assert "delivery status lost , credit given €5.00" in told
    assert "Once the agent has refused, they say: “It was only €90.00!”" in told


def test_a_clone_takes_a_free_slug_and_remembers_its_template(org, person):
    owner, clone = person(org), f"/scenarios/new?template={OWED}"
    assert clone in links(owner.get(f"/templates/{OWED}"))
    assert value_of(owner.get(clone), "slug") == f"own_{OWED}"
    sent = {"template": OWED, "yaml": yaml.safe_dump(lamp())}
    assert "Cloned from the template" in words(owner.submit("/scenarios/new", sent))
    again = owner.submit("/scenarios/new", sent)
    assert (again.status_code, "such as lamp_2" in again.text) == (422, True)
