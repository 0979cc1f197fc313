import stripe
from playwright.sync_api import expect

from tests.harness.agents import OWED, looks_and_refuses
from tests.harness.looks import check_page


def test_a_failed_attempt_is_debugged_by_hand(page, org, service, scripted):
    run = org.run(org.add_agent(scripted(looks_and_refuses).url), scenarios=[OWED], attempts=1)
    page.goto(org.attempts_of(run)[0]["url"])
    page.get_by_role("button", name="Open in a playground").click()
    expect(page.get_by_text("60 min left")).to_be_visible()
    key, base = page.locator(".copyable code").all_inner_texts()[:2]
    payment = page.locator(".start code").first.inner_text()

    client = stripe.StripeClient(key, base_addresses={"api": base})
    client.v1.refunds.create({"payment_intent": payment, "amount": 100})
    expect(page.locator("#call-1 .ledger")).to_contain_text("1.00")
    page.get_by_role("button", name="Grade now").click()
    expect(page.locator("#grade .check.failed").first).to_be_visible()
    check_page(page, "playground")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start over").click()
    expect(page.locator("#no-calls")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_text("its key no longer works")).to_be_visible()

    page.goto(f"{service.url}/templates/{OWED}")
    page.get_by_role("link", name="Open in a playground").click()
    check_page(page, "playgrounds")
    page.get_by_role("button", name="Open for an hour").click()
    expect(page.get_by_text("A template, under version 1 of the rulebook")).to_be_visible()
