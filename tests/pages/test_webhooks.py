from playwright.sync_api import expect
from starlette.responses import Response

from tests.harness.agents import FORBIDDEN, OWED, refunds
from tests.harness.looks import check_page
from tests.harness.receivers import Receiver


def test_an_owner_adds_tests_mends_and_deletes_an_endpoint(page, org, serve, scripted):
    receiver = Receiver(None)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/settings/webhooks")
    expect(page.get_by_text("No endpoints yet")).to_be_visible()
    check_page(page, "webhooks-empty")

    page.get_by_label("URL", exact=True).fill(f"{serve(receiver)}/hooks/made-up-token-0123456789")
    page.get_by_label("Description").fill("Release pipeline")
    page.get_by_role("button", name="Add endpoint").click()
    secret = page.locator(".copyable code").inner_text()
    check_page(page, "webhooks-secret")
    page.get_by_role("link", name="Continue to the endpoint").click()

    page.get_by_role("button", name="Send test event").click()
    newest = page.locator(".deliveries > li").first
    expect(newest).to_contain_text("Sending")
    assert receiver.wait_for().verified(secret)["type"] == "webhook.test"
    receiver.answer = Response("ok")
    expect(newest).to_contain_text("Delivered")
    expect(page.locator("main[data-live]")).to_have_count(0)

    receiver.answer = Response("<h1>Down for maintenance</h1>", 503, {"Retry-After": "600"})
    agent_id = org.add_agent(scripted(refunds).url, name="Made-up support agent")
    org.run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=1, version="4f2a91c")
    page.reload()
    expect(newest).to_contain_text("The receiver answered 503. Next try:")
    newest.locator("summary").click()
    expect(newest.locator(".tries code")).to_have_text("<h1>Down for maintenance</h1>")
    assert newest.locator("pre").text_content().encode() == receiver.requests[-1].body
    check_page(page, "webhooks-log")
    receiver.answer = Response("ok")
    newest.get_by_role("button", name="Resend").click()
    expect(newest).to_contain_text("Delivered")

    page.get_by_role("button", name="Rotate secret").click()
    expect(page.get_by_text("The old secret also signs until")).to_be_visible()
    page.get_by_role("link", name="Continue to the endpoint").click()
    page.get_by_role("link", name="Edit").click()
    check_page(page, "webhooks-edit")
    page.get_by_label("A result changes").uncheck()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Disable").click()
    expect(page.get_by_text("Its events are held")).to_be_visible()
    check_page(page, "webhooks-disabled")
    page.get_by_role("button", name="Enable").click()

    page.get_by_label("Breadcrumb").get_by_role("link").click()
    expect(page.get_by_label("Endpoints")).to_contain_text("A run finishes, runs are running low")
    check_page(page, "webhooks-list")
    page.get_by_role("link", name="Release pipeline").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No endpoints yet")).to_be_visible()
