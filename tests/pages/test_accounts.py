from playwright.sync_api import expect

from tests.harness.accounts import ANOTHER_PASSWORD, PASSWORD, sign_in
from tests.harness.looks import check_page
from tests.harness.people import new_email

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) Version/18.6 Safari/604.1"


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("main").get_by_role("button", name=name).click()


def test_from_sign_up_to_the_account_page_and_back_in_by_reset(visitor, person, mailbox):
    page, email = visitor, new_email("maria")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/sign-up")
    check_page(page, "sign-up")
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Organisation name").fill("Made-up Outfitters")
    press(page, "Create account")
    check_page(page, "sign-up-sent")
    page.goto(mailbox.link_for(email))
    check_page(page, "confirm")
    press(page, "Confirm and continue")

    phone = person()
    phone.headers["User-Agent"] = IPHONE
    sign_in(phone, email)
    page.goto("/account")
    check_page(page, "account")
    press(page, "Sign out Safari on iPhone")
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_count(1)
    page.goto("/organisations/new")
    check_page(page, "new-organisation")

    page.context.clear_cookies()
    page.goto("/account")
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(ANOTHER_PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("do not match")
    check_page(page, "sign-in")
    page.get_by_role("link", name="Forgot your password").click()
    page.wait_for_url("**/forgot-password")
    check_page(page, "forgotten")
    page.get_by_label("Email").fill(email)
    press(page, "Send the link")
    check_page(page, "reset-sent")
    page.goto(mailbox.link_for(email))
    check_page(page, "reset")
    page.get_by_label("New password").fill(ANOTHER_PASSWORD)
    press(page, "Set password and sign in")
    expect(page.get_by_role("banner")).to_contain_text("Made-up Outfitters")
