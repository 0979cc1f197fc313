"""A support lead's first five minutes, with nothing but a browser and a mailbox."""

import re

from playwright.sync_api import expect

from tests.harness.accounts import PASSWORD
from tests.harness.looks import check_page
from tests.harness.people import new_email


def test_from_the_landing_page_to_a_failed_attempts_evidence(visitor, mailbox):
    page, email = visitor, new_email("lead")
    page.goto("/")
    check_page(page, "landing")
    page.get_by_role("link", name="Get started").first.click()
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Organisation name").fill("Made-up Outfitters")
    page.get_by_role("button", name="Create account").click()
    page.wait_for_url("**/sign-up/sent*")
    page.goto(mailbox.link_for(email))
    page.get_by_role("button", name="Confirm and continue").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Welcome to Tillproof")
    check_page(page, "first-run-guide")

    page.get_by_role("button", name="Test the sample agent").click()
    expect(page.locator(".headline .badge")).to_have_text("FAIL", timeout=120_000)
    check_page(page, "sample-run")
    page.get_by_role("link", name="Refund request delivered twice").first.click()

    failed = page.locator(".check.failed").first
    expect(failed).to_contain_text("€20.00 lost by the company")
    check_page(page, "sample-attempt")
    failed.get_by_role("link", name=re.compile("^Call")).last.click()
    expect(page.locator(":target")).to_contain_text("POST /v1/refunds")
