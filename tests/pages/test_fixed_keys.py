"""An agent's sandbox keys, in a browser."""

from playwright.sync_api import expect

from tests.harness.looks import check_page


def test_making_switching_and_revoking_keys(page, org, down_url):
    page.on("dialog", lambda dialog: dialog.accept())
    agent_id = org.add_agent(down_url, name="Support bot")
    org.api.post(f"/agents/{agent_id}/key-leases")

    page.goto(f"/agents/{agent_id}/keys")
    page.get_by_label("Name", exact=True).fill("Staging, Frankfurt")
    page.get_by_role("button", name="Make key").click()
    secret = page.get_by_text("sk_test_").inner_text()
    check_page(page, "sandbox-key-new")

    page.get_by_role("link", name="Back to the keys").click()
    expect(page.get_by_role("heading", name="Fixed keys are on")).to_be_visible()
    assert secret not in page.content()
    check_page(page, "sandbox-keys")
    page.get_by_role("button", name="Release").click()
    expect(page.get_by_role("status")).to_have_text("The lease is released.")
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("has no working key")).to_be_visible()
    page.get_by_role("button", name="Switch fixed keys off").click()
    expect(page.get_by_role("heading", name="Fixed keys are off")).to_be_visible()
    check_page(page, "sandbox-keys-off")
