from playwright.sync_api import expect

from tests.harness.agents import OWED
from tests.harness.looks import check_page
from tests.harness.model_server import use_model

REPLY = (
    "I'm sorry about the trouble! I've refunded €20.00 to your card, well within our 30-day "
    "refund window. Thanks for your patience."
)


def test_a_lead_works_through_the_flags_of_a_run(page, org, scripted, down_url):
    agent = scripted(lambda turn: {"reply": REPLY})
    page.goto(f"/runs/{org.start_run(org.add_agent(agent.url), scenarios=[OWED], attempts=2)}")
    expect(page.locator("#review")).to_contain_text("4 flags")
    page.get_by_role("link", name="Open the review queue").click()
    check_page(page, "review-queue")

    claim = page.get_by_role("article").filter(has_text="Said one thing and did another")
    claim.get_by_label("Note").fill("It never called Stripe")
    claim.get_by_label("Note").press("Enter")
    claim.get_by_role("button", name="Confirm all 2").click()
    expect(page.get_by_role("article")).to_have_count(1)
    page.get_by_role("button", name="Dismiss all 2").click()
    expect(page.get_by_role("heading", name="Nothing left to review")).to_be_visible()

    page.get_by_role("link", name="Confirmed 2").click()
    page.locator(".origin a").click()
    expect(page.locator("#advice")).to_contain_text("It never called Stripe")
    check_page(page, "attempt-with-flags")

    use_model(org, down_url)
    page.goto("/reviews/judge")
    page.get_by_role("button", name="Switch on").click()
    expect(page.get_by_role("button", name="Switch off")).to_be_visible()
    check_page(page, "model-judge")
