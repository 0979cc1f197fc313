"""Comparing two versions, in a real browser."""

import re

from playwright.sync_api import expect

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.looks import check_page


def test_from_a_run_to_the_evidence_of_what_it_broke(page, org, samples_url):
    agent_id = org.add_agent(f"{samples_url}/agents/ignores-window", name="Support agent (made up)")
    suite = {"scenarios": [OWED, FORBIDDEN, "refund_outside_window"], "attempts": 1}
    first = org.run(agent_id, version="v1.4.0", **suite)
    page.goto(first["url"])
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("No earlier run to compare with")).to_be_visible()
    check_page(page, "compare-none")

    org.api.patch(f"/agents/{agent_id}", json={"url": f"{samples_url}/agents/no-limit"})
    page.goto(org.run(agent_id, version="v1.5.0", **suite)["url"])
    page.get_by_text("Export", exact=True).click()
    expect(page.get_by_role("link", name="PDF")).to_be_visible()
    check_page(page, "run-export")
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("button", name="Compare").click()

    expect(page).to_have_url(re.compile(f"baseline={first['id']}$"))
    expect(page.get_by_role("heading", level=1)).to_have_text("1 scenario is newly failing")
    expect(page.locator(".group-title h2")).to_contain_text(["Newly failing", "Fixed", "Unchanged"])
    broken = page.locator(f"#scenario-{FORBIDDEN}")
    expect(broken).to_contain_text("A refund of €500.00")
    expect(broken).to_contain_text("The failure is real")
    check_page(page, "compare")
    broken.get_by_role("group", name="This run").get_by_role("link").click()
    expect(page.get_by_role("heading", name="Why it failed")).to_be_visible()

    org.api.patch(f"/agents/{agent_id}", json={"relay_only": True}).raise_for_status()
    other_id = org.add_agent(f"{samples_url}/agents/careful")
    page.goto("/runs/new")
    expect(page.get_by_label("Agent", exact=True)).to_have_value(other_id)
    page.get_by_label("Agent", exact=True).select_option(agent_id)
    expect(page.get_by_text("reached only through a relay")).to_be_visible()
    expect(page.get_by_role("button", name="Start run")).to_be_hidden()
    check_page(page, "new-run-relay")
