from playwright.sync_api import expect

from tests.harness.looks import check_page

TICKET = """Customer: I bought a desk lamp for 89,90 € 3 days ago. It arrived broken.
Please refund it. You can reach me at jo@example.com.
Agent: I have refunded it in full."""


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_from_an_incident_to_an_approved_scenario(page):
    page.goto("/scenarios/incident")
    page.get_by_label("What happened").fill(TICKET)
    press(page, "Fill in the form")
    assert "jo@example.com" not in page.content()
    page.get_by_label("Title").fill("A broken lamp above the limit")
    page.get_by_label("The rule that it tests").fill("Nothing above the limit is refunded.")
    press(page, "Add something that it must or may do")
    press(page, "Save draft")
    expect(page.get_by_role("group", name="Action 1")).to_contain_text("the rulebook forbids it")
    check_page(page, "scenario-form")

    press(page, "Remove Action 1")
    page.get_by_role("checkbox", name="Refund", exact=True).check()
    press(page, "Switch to YAML")
    editor = page.get_by_label("The scenario, as YAML")
    typed = editor.input_value()
    editor.fill(typed.replace("3 days ago", "a while ago"))
    press(page, "Check and preview")
    page.get_by_role("link", name="Line").click()
    check_page(page, "scenario-yaml")
    selected = editor.evaluate("it => it.value.slice(it.selectionStart, it.selectionEnd)")
    assert selected.strip() == "paid: a while ago"
    editor.fill(typed)
    press(page, "Switch to the form")
    press(page, "Save draft")
    press(page, "Approve")

    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Paid", exact=True).fill("1 day inside the window")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_text("Version 1 keeps running")).to_be_visible()
    expect(page.locator(".duties")).to_contain_text("Make any refund")
    check_page(page, "scenario")
    page.goto("/scenarios")
    expect(page.get_by_role("main")).to_contain_text("From an incident")
    check_page(page, "scenarios")


def test_the_form_shows_which_plan_a_change_is_to(page):
    page.goto("/scenarios/new?template=plan_downgrade_with_credit")

    expect(page.get_by_label("To the plan on sale")).to_be_visible()
    expect(page.get_by_label("To the plan on sale")).to_have_value("basic")
