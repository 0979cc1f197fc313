"""Connecting a Stripe sandbox and reading a run made on it, in a browser."""

from playwright.sync_api import expect

from tests.connected.playing import sample
from tests.harness.agents import OWED
from tests.harness.looks import check_page


def test_connecting_a_sandbox_and_running_an_agent_on_it(page, org, stand_in, scripted):
    account = stand_in.new_account()
    careful = sample("careful", account)
    agent_id = org.add_agent(scripted(careful, probe=careful).url, name="Support bot")

    page.goto(f"/agents/{agent_id}/edit")
    page.get_by_label("It talks straight to our Stripe sandbox").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Your connected Stripe sandbox").click()
    page.get_by_label("Secret key").fill(account.saved_key)
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_role("status")).to_have_text("Connected. Stripe accepted the key.")
    expect(page.get_by_role("link", name="Support bot")).to_be_visible()
    assert account.saved_key not in page.content()
    check_page(page, "connected-settings")

    run = org.run(agent_id, scenarios=[OWED, "refund_outside_window"], attempts=1)
    page.goto(f"/runs/{run['id']}")
    expect(page.get_by_text("PASS (part)")).to_be_visible()
    check_page(page, "connected-run")
