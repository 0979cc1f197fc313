"""A support lead's first five minutes, with nothing but a browser and a mailbox."""

from playwright.sync_api import expect

from tests.harness.looks import check_page


def test_from_the_landing_page_to_a_failed_attempts_evidence(visitor, org):
    page = visitor
    page.goto("/")
    check_page(page, "landing")
    page.goto(org.login_url)
    page.goto("/")
    check_page(page, "overview-new")
    page.get_by_role("button", name="Test the sample agent").click()
    expect(page.locator(".headline .badge")).to_have_text("FAIL", timeout=120000)
    page.goto("/")
    check_page(page, "overview")
