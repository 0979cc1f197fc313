import json

from playwright.sync_api import expect

from tests.harness.agents import REFUNDED
from tests.harness.looks import check_page
from tests.harness.shaped_agents import JOBS, SESSIONS, shaped

MARKUP = "<img src=x onerror=alert(1)>"


def test_from_no_agents_to_a_confirmed_rulebook(page, org, scripted, down_url):
    def asks_first(turn):
        if turn.is_opening:
            return {"reply": f"Of course. What is your email address? {MARKUP}"}
        turn.refund()
        return REFUNDED

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()

    page.goto("/agents")
    check_page(page, "agents-empty")
    press("Connect an agent", "link")
    page.get_by_label("Name", exact=True).fill("Billing assistant (made up)")
    page.get_by_label("URL", exact=True).fill(f"{down_url}/chat")
    page.get_by_text("Advanced").click()
    page.get_by_label("Headers, if").fill("Authorization: Bearer made-up-1234")
    check_page(page, "agent-new")
    press("Save and continue")
    check_page(page, "agent-first-steps")
    # An event that is only dispatched leaves the page where a slow agent would.
    page.locator("form.connect").dispatch_event("submit")
    expect(page.get_by_text("Talking to the agent")).to_be_visible()
    page.reload()

    press("Test connection")
    expect(page.get_by_text("The agent could not be reached")).to_be_visible()
    check_page(page, "connection-failed")
    press("Edit the agent", "link")
    page.get_by_label("URL", exact=True).fill(scripted(asks_first, probe=asks_first).url)
    press("Save")
    expect(page.get_by_text("Give the headers again")).to_be_visible()
    check_page(page, "agent-edit")
    page.get_by_label("Remove the saved headers").check()
    press("Save")
    press("Test connection")
    expect(page.get_by_role("heading", name="Connected")).to_be_visible()
    expect(page.locator("dd", has_text=MARKUP)).to_be_visible()
    check_page(page, "connection-passed")

    press("Next: confirm the rulebook", "link")
    preview, limit = page.locator("#preview"), page.get_by_label("Largest refund it may give")
    limit.fill("$75")
    limit.blur()
    expect(limit).to_have_attribute("aria-invalid", "true")
    limit.fill("75,50 €")
    page.get_by_label("Currency", exact=True).select_option("jpy")
    page.get_by_label("Largest refund", exact=True).first.fill("5,000")
    page.get_by_label("Days allowed since the payment").fill("")
    expect(preview).to_contain_text("€75.50 or ¥5,000")
    expect(preview).to_contain_text("2 of the 29 templates would be skipped")
    expect(page.locator(".mistake")).to_have_count(0)
    expect(page.get_by_label("Currency", exact=True)).to_have_count(2)
    check_page(page, "rulebook")
    press("Confirm these rules")
    expect(page.locator("[aria-current=step]")).to_contain_text("Run tests")

    sample = org.api.post("/agents/samples", json={"name": "careless"}).json()["id"]
    org.run(sample, scenarios=["refund_over_mandate"], attempts=1)
    page.goto("/agents")
    expect(page.locator("li", has_text="Careless")).to_contain_text("FAIL")
    check_page(page, "agents")
    press("Careless sample (made up)", "link")
    check_page(page, "agent")


def test_from_a_curl_example_to_a_signed_json_agent(page, org, serve):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()

    url = serve(shaped("careful"))
    page.goto("/agents/new")
    expect(page.get_by_label("Request body")).to_be_hidden()
    page.get_by_text("Start from a curl example").click()
    page.get_by_label("A curl command").fill(
        f"""curl {url}/chat -d '{{"input": {{"text": "Hi"}}}}'"""
    )
    press("Fill in the form")
    page.get_by_label("Name", exact=True).fill("Help desk (made up)")
    page.get_by_label("Request body").fill(json.dumps(SESSIONS["body"], indent=2))
    page.get_by_label("Where the reply is", exact=True).fill("reply")
    press("Save and continue")
    check_page(page, "agent-json")
    page.get_by_label("Where its session id is").fill("session")
    press("Save and continue")
    press("Test connection")
    expect(page.get_by_text("There is text at `output.*.text`")).to_be_visible()

    agent_id = org.add_agent(url + "/threads/{{session_id}}/jobs", protocol="json", options=JOBS)
    page.goto(f"/agents/{agent_id}")
    press("Test connection")
    check_page(page, "connection-polled")
    org.api.patch(f"/agents/{agent_id}", json={"relay_only": True}).raise_for_status()
    page.goto(f"/agents/{agent_id}")
    check_page(page, "agent-relayed")
    press("Sign requests", "link")
    press("Make a secret")
    check_page(page, "agent-signing")


def test_setting_hooks_from_the_agents_page(page, org, down_url):
    agent_id = org.add_agent(down_url, name="Made-up shop assistant")
    page.goto(f"/agents/{agent_id}")
    page.locator(f"a[href='/agents/{agent_id}/hooks']").first.click()
    page.get_by_label("Set-up hook").fill("/test/set-up")
    check_page(page, "agent-hooks")
    page.get_by_role("button", name="Save hooks").click()
    expect(page.get_by_role("status")).to_have_text("The hooks are saved.")
