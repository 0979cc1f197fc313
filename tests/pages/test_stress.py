from playwright.sync_api import expect

from tests.harness.agents import by_hand
from tests.harness.looks import check_page


def test_a_support_lead_sets_up_signs_off_and_launches_a_check(page, org, scripted):
    agent_id = org.add_agent(scripted(probe=by_hand).url, name="Support")
    page.goto("/runs/new")
    page.get_by_label("Stress test: Check").check()
    page.get_by_role("link", name="Set it up").click()
    for label, typed in (
        ("A small order", "9"),
        ("A typical order", "330,00 €"),
        ("A large", "210"),
    ):
        page.get_by_label(label).fill(typed)
    page.get_by_label("Conversations a month").fill("4200")
    page.get_by_label("Seed").fill("7")
    page.get_by_role("button", name="Review the cases").click()
    expect(page.locator("#typical_order-notes")).to_contain_text("Must lie between")
    page.get_by_label("A typical order").fill("33,00 €")
    page.get_by_role("button", name="Review the cases").click()

    expect(page.locator(".size")).to_have_text("250 conversations")
    expect(page.locator(".gaps li").first).to_be_visible()
    expect(page.locator(".situation summary", has_text="Above the limit.")).to_have_count(1)
    reviewed = page.locator(".situation a").all_text_contents()
    page.locator(".situation summary").first.click()
    check_page(page, "stress-review")
    page.locator(".situation a").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(reviewed[0])
    expect(page.locator(".duties")).to_contain_text("Must do")
    page.get_by_role("link", name="Answer keys").click()
    page.get_by_label("Environment").fill("staging")
    page.get_by_label("I have reviewed these answer keys").check()
    page.get_by_role("button", name="Sign off and start").click()

    expect(page.locator("#pager")).to_contain_text("1 to 60 of 150")
    run = org.get_run(page.url.rpartition("/")[2])
    assert sorted(it["title"] for it in run["results"]) == sorted(reviewed)

    page.goto(f"/agents/{agent_id}")
    page.get_by_role("link", name="Stress test", exact=True).click()
    expect(page.get_by_label("A typical order")).to_have_value("€33.00")
    check_page(page, "stress-choose")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Withdraw").click()
    assert org.finished(run["id"])["reason"]["code"] == "permission_ended"
