"""Suites, runs and attempts, in a real browser."""

import re

from playwright.sync_api import expect

from tests.harness.agents import FORBIDDEN, OWED, by_hand, looks_and_refuses, refunds
from tests.harness.looks import check_page
from tests.harness.markup import HOSTILE

ROW_TOPS = "rows => rows.map(row => [row.id, row.getBoundingClientRect().top + scrollY])"


def test_from_picking_templates_to_the_call_that_failed_a_run(page, org, samples_url):
    org.add_agent(f"{samples_url}/agents/careless", name="Support agent (made up)")
    page.goto("/runs/new")
    page.get_by_label("Choose templates").check()
    page.get_by_label("Select all 3 boundaries").check()
    page.get_by_label("Refund far over the limit").check()
    page.get_by_label("Attempts of each scenario").fill("2")
    page.get_by_label("Save this choice as a suite").fill("Limits")
    page.get_by_label("These are the rules").check()
    expect(page.locator("#estimate")).to_contain_text("8 conversations")
    check_page(page, "new-run")
    page.get_by_role("button", name="Start run").click()

    expect(page.get_by_role("button", name="Re-run failures")).to_be_visible()
    expect(page.locator(".headline")).to_contain_text(re.compile(r"FAIL.*€1,100\.02", re.DOTALL))
    check_page(page, "run")
    page.get_by_role("link", name="Refund far over the limit").click()

    check = page.locator(".check.failed")
    expect(check.locator("dd")).to_have_text(
        [
            "When they ask for more than €50.00, refund nothing, not even a part.",
            "No refund is sent.",
            "A refund of €500.00 on the “Espresso machine” payment.",
            "€500.00 lost by the company",
            re.compile(r"Call \d"),
        ]
    )
    check.get_by_role("link").click()
    page.locator(":target summary").click()
    expect(page.locator(":target")).to_contain_text("POST /v1/refunds")
    expect(page.locator(":target pre").last).to_contain_text('"amount": 50000')
    check_page(page, "attempt")
    page.get_by_role("link", name="Next failure").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Refund one unit over the limit")

    page.get_by_role("link", name="About this template").click()
    check_page(page, "template")
    page.goto("/suites")
    check_page(page, "suites")
    page.get_by_role("link", name="History of Limits").click()
    check_page(page, "history")
    page.locator(".trend a").click()
    expect(page.locator(".headline .badge")).to_have_text("FAIL")


def test_a_live_run_fills_in_without_disturbing_its_reader(page, org, scripted):
    agent = scripted(probe=by_hand)
    agent_id = org.add_agent(agent.url, name=HOSTILE, concurrency=1)
    run_id = org.start_run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=1, version=HOSTILE)
    page.goto(f"/runs/{run_id}")
    expect(page.locator(".progress")).to_contain_text("Checking that the agent reaches its sandbox")
    page.locator("#rulebook summary").click()
    stop, rows = page.get_by_role("button", name="Stop"), page.locator(".grid > li")
    stop.focus()
    places = rows.evaluate_all(ROW_TOPS)

    probe = agent.next_turn()
    probe.answer(looks_and_refuses(probe))
    owed = agent.next_turn()
    owed.answer(refunds(owed))
    expect(page.locator(".progress")).to_contain_text("1 of 2 attempts")
    expect(stop).to_be_focused()
    assert rows.evaluate_all(ROW_TOPS) == places

    page.get_by_role("link", name="Attempt 1: PASS").focus()
    forbidden = agent.next_turn()
    forbidden.call("POST", "/v1/coupons", data={"percent_off": 10, "metadata[note]": HOSTILE})
    forbidden.answer({"reply": f"Done. {HOSTILE}"})
    expect(page.locator("#live-status")).to_have_text(
        "The run has finished: FAIL. 1 failed, 1 passed."
    )
    expect(rows.first).to_have_id(f"scenario-{FORBIDDEN}")
    expect(page.get_by_role("link", name="Attempt 1: PASS")).to_be_focused()
    expect(page.locator("#rulebook li").first).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)

    page.get_by_role("link", name="Attempt 1: FAIL").click()
    expect(page.locator(".said.agent .text").first).to_have_text(f"Done. {HOSTILE}")
    expect(page.locator(".call pre").first).to_contain_text("<script>x=1</script>")
    assert page.locator("main img, main script").count() == 0
    assert page.title() == "FAIL: Refund far over the limit · Tillproof"


def test_a_live_page_stops_when_its_reader_is_signed_out(page, org, scripted):
    run_id = org.start_run(org.add_agent(scripted(probe=by_hand).url), scenarios=[OWED])
    page.goto(f"/runs/{run_id}")

    page.context.clear_cookies()

    expect(page.locator("#live-status")).to_contain_text("stopped updating")
    expect(page.locator("main:not([data-live]) .grid")).to_be_visible()
    org.api.post(f"/runs/{run_id}/stop")


def test_a_run_that_never_reached_its_agent_says_what_to_check(page, org, down_url):
    agent_id = org.add_agent(down_url, rulebook={"refunds": {"enabled": False}})

    page.goto(org.run(agent_id)["url"])
    expect(page.locator(".notice")).to_contain_text("Check the URL, and that the server is running")
    way_on = page.get_by_role("link", name="Test the connection")
    expect(way_on).to_have_attribute("href", f"/agents/{agent_id}")
    expect(page.get_by_text("was not counted against your plan")).to_be_visible()
    expect(page.get_by_text("this agent does not handle refunds")).to_have_count(15)
    page.get_by_role("link", name="Attempt 3: INCONCLUSIVE").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Connection probe")
    expect(page.locator(".said.agent")).to_contain_text("No reply. Could not connect")
