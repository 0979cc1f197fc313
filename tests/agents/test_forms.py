from html.parser import HTMLParser
from uuid import uuid4

import pytest
from sqlalchemy import select

from tests.harness.agents import refunds
from tests.harness.answers import problem
from tests.harness.people import words
from tests.harness.service import at_once
from tillproof.accounts.models import AuditEntry
from tillproof.billing.models import Limit, LimitOverride
from tillproof.core.money import DECIMALS
from tillproof.infra.database import tenant_session

URL = "https://agent.example.com/chat"
SECRET = "s3cr3t-0f-the-agent"


class Fields(HTMLParser):
    """What a browser would send from a page's own form if nobody touched it."""

    def __init__(self, response):
        super().__init__()
        self.values, self._select = {}, None
        form = response.text.partition(f'action="{response.url.path}"')[2]
        self.feed(form.partition("</form>")[0])

    def handle_starttag(self, tag, attrs):
        it = dict(attrs)
        if tag == "select":
            self._select = it["name"]
        elif tag == "option" and ("selected" in it or self._select not in self.values):
            self.values[self._select] = it["value"]
        elif tag == "input" and (it["type"] not in ("checkbox", "radio") or "checked" in it):
            self.values[it["name"]] = it.get("value", "on")


def resend(someone, page, changes=None):
    return someone.submit(page.url.path, Fields(page).values | (changes or {}))


def audited(org):
    with tenant_session(org.id) as session:
        entries = session.scalars(select(AuditEntry).order_by(AuditEntry.created_at))
        return [(it.action, it.details) for it in entries if "agent_id" in it.details]


@pytest.fixture
def owner(org, person):
    return person(org)


def test_headers_are_kept_until_replaced_or_removed_and_never_shown(org, owner, scripted):
    agent = scripted(refunds, probe=refunds)
    new = {"name": "Ada", "url": agent.url, "headers": f"X-Key: {SECRET}", "settle_seconds": "0,5"}
    page = resend(owner, owner.get("/agents/new"), new)
    path, pages = page.url.path, [page]

    def sent_after(changes):
        pages.append(owner.get(f"{path}/edit"))
        assert "Saved." in words(resend(owner, pages[-1], changes))
        pages.append(owner.submit(f"{path}/connection-test"))
        return {name: it for name, it in agent.turns[-1].headers.items() if name.startswith("x-")}

    before = org.api.get(path).json()
    assert (before["settle_seconds"], before["has_handover"]) == (0.5, True)
    assert sent_after({}) == {"x-key": SECRET}
    assert org.api.get(path).json() == before
    assert sent_after({"headers": "X-Other: new"}) == {"x-other": "new"}
    assert sent_after({"remove_headers": "on"}) == {}
    assert not any(SECRET in page.text for page in pages)


def test_a_refused_form_keeps_what_was_typed_and_asks_for_the_headers_again(org, owner):
    typed = {"name": "Ada", "url": "agent.example.com", "concurrency": "many"}
    page = resend(owner, owner.get("/agents/new"), typed | {"headers": f"X-Key: {SECRET}"})
    assert page.status_code == 422
    assert typed.items() <= Fields(page).values.items()
    for advice in ("must start with http", "whole number", "Paste the headers again"):
        assert advice in words(page)
    assert SECRET not in page.text
    assert 'id="advanced" open' in page.text
    assert org.api.get("/agents").json()["data"] == []


def test_the_next_step_follows_the_tests_and_the_endpoint(org, owner, scripted):
    agent = scripted(refunds, probe=refunds)
    path = f"/agents/{org.add_agent(agent.url)}"

    def next_step():
        return owner.get(path).text.partition('aria-current="step"')[2].split("h3>")[1][:-2]

    assert next_step() == "Test the connection"
    owner.submit(f"{path}/connection-test")
    assert next_step() == "Confirm the rulebook"
    owner.submit(f"{path}/rulebook/confirm", {"version": "1"})
    assert next_step() == "Run tests"
    org.api.patch(path, json={"url": f"{agent.url}/v2"})
    assert next_step() == "Test the connection"


def test_a_sample_is_added_edited_and_deleted(org, owner):
    path = owner.submit("/agents/samples", {"name": "careless"}).url.path
    resend(owner, owner.get(f"{path}/edit"), {"name": "<b>Demo</b>", "has_handover": ""})
    assert org.api.get(path).json()["has_handover"] is False
    assert "<b>Demo</b>" in words(owner.get("/agents"))
    assert resend(owner, owner.get(f"{path}/edit"), {"url": URL}).status_code == 422
    assert "No agents yet" in words(owner.submit(f"{path}/delete"))
    assert owner.submit("/agents/samples", {"name": "other"}).status_code == 422


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {
            "currency": "kwd",
            "refunds": {
                "enabled": False,
                "limit_minor": 1_234_560,
                "other_limits_minor": dict.fromkeys(list(DECIMALS)[:20], 10**10),
                "window_days": None,
                "over_limit": "handover",
            },
            "cancellations": {
                "timing": "immediately",
                "void_open_invoices": False,
                "reactivation": "agent",
            },
            "report_provider_failures": False,
            "blocked_writes": "warn",
        },
    ],
    ids=["default", "nothing default"],
)
def test_saving_the_page_untouched_adds_no_version(org, owner, rules):
    path = f"/agents/{org.add_agent(URL, rulebook=rules)}/rulebook"
    assert "Version 1 is confirmed" in words(resend(owner, owner.get(path)))


def test_a_preview_saves_nothing_and_needs_no_script(org, owner):
    path = f"/agents/{org.add_agent(URL)}"
    changes = {"other.0.currency": "jpy", "other.0.limit": "5,000", "cancellations.enabled": ""}
    page = resend(owner, owner.get(f"{path}/rulebook"), changes | {"preview": "yes"})
    assert "€50.00 or ¥5,000" in words(page)
    assert "11 of the 29 templates would be skipped" in words(page)
    assert Fields(page).values["other.1.limit"] == ""
    agent = org.api.get(path).json()
    assert (agent["rulebook_version"], agent["rulebook_confirmed"]) == (1, False)


def test_the_second_of_two_editors_is_shown_what_they_would_overwrite(org, owner, person):
    path, colleague = f"/agents/{org.add_agent(URL)}/rulebook", person(org, "member")
    opened = owner.get(path)
    resend(colleague, colleague.get(path), {"refunds.window_days": "30"})
    previewed = resend(owner, opened, {"refunds.limit": "80", "preview": "yes"})
    refused = resend(owner, previewed)
    assert refused.status_code == 409
    assert "Now Refund only payments made within 30 days. Your edits" in words(refused)
    assert org.api.get(path).json()["version"] == 2

    assert "Version 3 is confirmed" in words(resend(owner, refused))
    assert org.api.get(path).json()["rules"]["refunds"]["limit_minor"] == 8000
    resend(owner, owner.get(path, params={"from": 2}))
    fourth, _, second, _ = org.api.get(f"{path}/versions").json()["data"]
    assert fourth["rules"] == second["rules"]


def test_the_api_confirms_and_replaces_only_the_version_that_was_read(org):
    path = f"/agents/{org.add_agent(URL)}"
    problem(org.api.post(f"{path}/rulebook/confirm", json={"version": 2}), 409, "rulebook_changed")
    assert not org.api.get(path).json()["rulebook_confirmed"]
    assert org.api.post(f"{path}/rulebook/confirm").json()["version"] == 1
    assert org.api.get(path).json()["rulebook_confirmed"]

    def save(days):
        rules = {"refunds": {"window_days": days + 1}}
        return org.api.put(f"{path}/rulebook", params={"replacing": 1}, json=rules).status_code

    assert sorted(at_once(3, save)) == [200, 409, 409]


def test_giving_or_saving_even_the_default_rulebook_confirms_it(org):
    given, saved = org.add_agent(URL, rulebook={}), org.add_agent(URL)
    org.api.put(f"/agents/{saved}/rulebook", json={})
    for agent_id in (given, saved):
        assert org.api.get(f"/agents/{agent_id}").json()["rulebook_confirmed"]


def test_the_plan_admits_exactly_its_agents_and_any_sample(org, owner):
    with tenant_session(org.id) as session:
        session.add(LimitOverride(organisation_id=org.id, name=Limit.AGENTS, value=2))
    org.api.post("/agents/samples", json={"name": "careful"}).raise_for_status()
    tries = at_once(6, lambda n: org.api.post("/agents", json={"name": f"a{n}", "url": URL}))
    assert sorted(it.status_code for it in tries) == [201] * 2 + [402] * 4
    org.api.post("/agents/samples", json={"name": "careless"}).raise_for_status()
    refused = owner.submit("/agents/new", {"name": "Ada", "url": URL})
    assert (refused.status_code, Fields(refused).values["name"]) == (402, "Ada")
    org.api.delete(f"/agents/{next(it for it in tries if it.is_success).json()['id']}")
    org.add_agent(URL)


def test_every_change_is_audited_without_secrets(org):
    path = f"/agents/{org.add_agent(f'{URL}?key={SECRET}', headers={'X-Key': SECRET})}"
    for _ in range(2):
        org.api.patch(path, json={"concurrency": 3})
        org.api.post(f"{path}/rulebook/confirm")
        org.api.put(f"{path}/rulebook", json={"currency": "usd"})
    org.api.patch(path, json={"headers": {"X-Key": f"{SECRET}-2"}})
    org.api.delete(path)
    entries = audited(org)
    assert [(action, details.get("fields")) for action, details in entries] == [
        ("agent.created", None),
        ("agent.changed", "concurrency"),
        ("rulebook.confirmed", None),
        ("rulebook.saved", None),
        ("agent.changed", "headers"),
        ("agent.deleted", None),
    ]
    assert SECRET not in str(entries)


def test_a_viewer_reads_everything_and_is_offered_nothing(org, person):
    path, viewer = f"/agents/{org.add_agent(URL)}", person(org, "viewer")
    for page in ("/agents", path, f"{path}/rulebook"):
        content = viewer.get(page).raise_for_status().text.partition("<main")[2]
        assert not any(control in content for control in ("<form", "/edit", "/new"))
    assert "€50.00" in words(viewer.get(f"{path}/rulebook"))


@pytest.mark.parametrize(
    "junk", ["\x00", "9" * 10_000, "{" * 5_000, "²"], ids=["nul", "digits", "braces", "power"]
)
def test_junk_in_every_field_is_refused_plainly(org, owner, junk):
    path = f"/agents/{org.add_agent(URL)}"
    for page in ("/agents/new", f"{path}/edit", f"{path}/rulebook"):
        names = Fields(owner.get(page)).values.keys() - {"csrf", "organisation"}
        # Only the chosen protocol's fields are read, so those have a test of their own.
        names = [it for it in names if not it.startswith(("json.", "openai.", "a2a."))]
        assert owner.submit(page, dict.fromkeys([*names, "headers"], junk)).status_code == 422
    assert owner.submit(f"{path}/rulebook/confirm", {"version": junk}).status_code == 409
    assert owner.get(f"{path}/rulebook", params={"from": junk}).status_code == 422
    assert owner.submit(f"/agents/{uuid4()}/rulebook", {"version": junk}).status_code == 404
