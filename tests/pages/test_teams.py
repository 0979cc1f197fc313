"""The settings of an organisation, in a browser."""

from zipfile import ZipFile

from playwright.sync_api import expect

from tests.harness.looks import check_page
from tests.harness.people import new_email
from tests.harness.teams import make_key, with_key


def test_from_an_invitation_to_deleting_the_organisation(page, org, person, mailbox):
    page.on("dialog", lambda dialog: dialog.accept())
    teammate, invited = person(org, "member"), new_email("finance.lead")
    make_key(teammate, "run", name="Nightly build")

    page.goto("/settings/members")
    page.get_by_role("link", name="Invite someone").click()
    page.get_by_label("Email address").fill(invited)
    page.get_by_role("radio", name="Owner").check()
    page.get_by_role("button", name="Send invitation").click()
    expect(page.get_by_role("status")).to_contain_text(invited)
    check_page(page, "members")
    page.get_by_role("link", name=f"Manage {teammate.email}").click()
    check_page(page, "member")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("status")).to_contain_text("has been removed")

    page.goto(link := mailbox.link_for(invited))
    page.get_by_role("button", name="Sign out and continue").click()
    page.get_by_label("Choose a password").fill("a made-up password")
    check_page(page, "invitation")
    page.get_by_role("button", name="Create account and join").click()
    expect(page.get_by_role("status")).to_have_text("You have joined Made-up Ltd.")
    page.goto(link)
    check_page(page, "invitation-ended")

    page.goto("/settings/keys")
    page.get_by_label("Name", exact=True).fill("Release check")
    page.get_by_label("Expires").select_option("In 90 days")
    page.get_by_role("button", name="Make key").click()
    key = page.locator(".copyable code").first.inner_text()
    assert with_key(org, key).json()["scopes"] == ["read", "run"]
    check_page(page, "new-key")
    page.get_by_role("link", name="I have copied it").click()
    page.get_by_text("Recently revoked or expired").click()
    check_page(page, "keys")

    page.get_by_role("link", name="Audit log").click()
    check_page(page, "audit")
    page.get_by_label("What").select_option("Invitation")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".entries > li")).to_contain_text([f"invited {invited}"])

    page.get_by_role("link", name="Settings").click()
    check_page(page, "organisation")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download export").click()
    with ZipFile(download.value.path()) as archive:
        assert invited in archive.read("memberships.jsonl").decode()

    page.get_by_role("link", name="Delete organisation").click()
    check_page(page, "delete-organisation")
    page.get_by_label("Type its name to confirm").fill("Made-up Ltd")
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("status")).to_contain_text("has been deleted")
    assert with_key(org, key).status_code == 401
