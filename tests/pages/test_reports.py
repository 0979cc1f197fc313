"""Sharing and saving a run, in a real browser."""

from playwright.sync_api import expect

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.looks import check_page


def test_from_sharing_a_run_to_revoking_its_link(page, org, samples_url, tmp_path):
    agent_id = org.add_agent(f"{samples_url}/agents/careless", name="Support agent (made up)")
    run = org.run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=1, version="f3a92bd")
    page.goto(f"/runs/{run['id']}/share")
    page.get_by_label("Who is it for?").fill("Auditors")
    page.get_by_role("button", name="Make link").click()
    url = page.locator(".copyable code").inner_text()
    check_page(page, "share")
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(tmp_path / "report.html")

    page.goto(url)
    expect(page.locator(".headline")).to_contain_text("The agent failed 1 of 2 scenarios.")
    check_page(page, "shared-run")
    page.get_by_role("link", name="See the evidence").click()
    expect(page.locator(".call.blamed")).to_contain_text("POST /v1/refunds")
    check_page(page, "shared-attempt")

    page.goto(f"/runs/{run['id']}/share")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_contain_text("revoked")
    page.goto(url)
    expect(page.get_by_role("heading")).to_have_text("This link does not work")
    check_page(page, "shared-missing")

    page.goto((tmp_path / "report.html").as_uri())
    check_page(page, "report-file")
    page.get_by_role("link", name="Attempt 1: PASS").click()
    expect(page.locator(".attempt").last.locator(".timeline")).to_be_visible()
