from uuid import uuid4

from playwright.sync_api import expect

from tests.harness.looks import check_page
from tests.harness.people import join


def test_staff_make_a_plan_and_move_an_organisation_to_it(visitor, new_org):
    page, mark = visitor, uuid4().hex[:6]
    customer = new_org(name=f"Made-up Shop {mark}", plan="free")
    page.goto(join(new_org(name="The operator"), "owner", staff=True)[1])
    page.locator(".person summary").click()
    page.get_by_role("link", name="Admin console").click()
    check_page(page, "admin-organisations")

    page.get_by_role("link", name="Plans").click()
    page.get_by_role("link", name="New plan").click()
    page.get_by_label("Name").fill(f"Pilot {mark}")
    page.get_by_label("Slug").fill(f"pilot {mark}")
    page.get_by_label("Runs a month").fill("250")
    page.get_by_role("button", name="Create plan").click()
    expect(page.get_by_role("alert")).to_be_focused()
    check_page(page, "admin-plan")
    page.get_by_label("Slug").fill(f"pilot-{mark}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("ready to assign")
    check_page(page, "admin-plans")

    page.get_by_role("link", name="Organisations").click()
    page.get_by_role("searchbox").fill(mark)
    page.keyboard.press("Enter")
    page.get_by_role("link", name=f"Made-up Shop {mark}").click()
    page.get_by_label("Plan", exact=True).select_option(label=f"Pilot {mark}")
    page.get_by_role("button", name="Assign plan").click()
    expect(page.get_by_role("status")).to_have_text(f"It is now on the Pilot {mark} plan.")
    assert customer.api.get("/usage").json()["runs"]["limit"] == 250
    check_page(page, "admin-organisation")

    page.get_by_role("link", name="Health").click()
    expect(page.get_by_text("Up", exact=True)).to_have_count(3)
    check_page(page, "admin-health")
    page.get_by_role("link", name="Log", exact=True).click()
    expect(page.locator(".rows > li").first).to_contain_text(f"after: pilot-{mark}")
    check_page(page, "admin-log")
