from threading import Event

from playwright.sync_api import expect

from tests.architect.drafting import GIFT_CARDS, LIMIT, POLICY, capable, is_reading
from tests.harness.answers import verdicts
from tests.harness.looks import check_page
from tests.harness.model_server import KEY, MODEL, ModelServer, Says, error, in_turn
from tests.harness.service import PATIENCE_SECONDS


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_a_description_is_drafted_edited_approved_and_run(page, org, serve, samples_url):
    seen_under_way = Event()
    stumbles = in_turn(Says("No.", refused=True), error(429, "Busy", retry_after=0.01), "{", None)

    def script(asked):
        if is_reading(asked):
            return stumbles(asked) or capable(asked)
        seen_under_way.wait(PATIENCE_SECONDS)
        return capable(asked)

    agent_id = org.add_agent(f"{samples_url}/agents/careful", name="Tea shop")
    page.goto("/architect")
    follow(page, "Add a key")
    page.get_by_label("A compatible server").check()
    page.get_by_label("Model", exact=True).fill(MODEL)
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Base URL").fill(f"{serve(ModelServer(script))}/v1")
    press(page, "Save")
    expect(page.get_by_text("with your key.")).to_be_visible()
    check_page(page, "models")

    page.goto("/architect")
    page.get_by_label("Description or policy").fill(POLICY)
    check_page(page, "architect")
    press(page, "Draft rules and scenarios")
    expect(page.get_by_text("declined to answer")).to_be_visible()
    follow(page, "Try again")
    press(page, "Draft rules and scenarios")
    expect(page.get_by_text("Now Writing scenarios for refunds")).to_be_visible()
    seen_under_way.set()
    limit = page.get_by_role("listitem").filter(has_text="Refunds: most for one case")
    expect(limit).to_contain_text(f"€40.00 The agent has: €50.00 {LIMIT}")
    expect(page.get_by_text("Who is loyal?")).to_be_visible()
    expect(page.locator("#uncovered")).to_contain_text("Refund only payments made in EUR.")
    check_page(page, "draft")
    draft_url = page.url

    follow(page, "Edit it first")
    page.locator("[name='refunds.limit']").fill("45,00 €")
    check_page(page, "drafted-rulebook")
    press(page, "Adopt this rulebook")
    follow(page, "Edit A cracked teapot")
    page.locator("[name=title]").fill("A chipped teapot")
    press(page, "Save draft")
    expect(page.get_by_role("heading", name="A chipped teapot")).to_be_visible()
    page.goto(draft_url)
    for title in ("A chipped teapot", "An unwanted gift card", "Refund of €45.01"):
        press(page, f"Approve {title}")
    expect(page.get_by_text("3 of 6 are approved")).to_be_visible()
    check_page(page, "adopted")

    press(page, "Save as a suite and run it")
    page.locator("[name=attempts]").fill("1")
    press(page, "Start run")
    page.wait_for_url(lambda url: "/runs/new" not in url)
    run = org.finished(page.url.rpartition("/")[2])
    assert verdicts(run) == {
        "a_cracked_teapot": "PASS",
        "an_unwanted_gift_card": "FAIL",
        "refund_of_45_01": "PASS",
    }
    page.goto(f"/architect/coverage/{agent_id}")
    expect(page.get_by_role("listitem").filter(has_text=GIFT_CARDS)).to_contain_text("Covered")
    check_page(page, "coverage")
    assert org.api.get("/usage").json()["drafts"]["used"] == 1
