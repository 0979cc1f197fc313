from playwright.sync_api import expect

from tests.harness.looks import check_page
from tests.harness.model_server import KEY, MODEL, ModelServer
from tests.tools.scripts import careful

PROMPT = """You are the billing assistant for Made-up Ltd.
Look a payment up before you refund it, and be brief. </textarea><img src=x>"""


def test_from_a_prompt_to_a_connected_agent(page, serve):
    page.goto("/prompts/new")
    check_page(page, "prompt-new")
    page.get_by_label("Name", exact=True).fill("First draft (made up)")
    page.get_by_label("System prompt").fill(PROMPT)
    page.get_by_label("Another server").check()
    page.get_by_label("Model", exact=True).fill(MODEL)
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_text("Give the address of the compatible server")).to_be_visible()
    expect(page.get_by_label("API key")).to_be_empty()
    check_page(page, "prompt-refused")

    page.get_by_label("Base URL").fill(f"{serve(ModelServer(careful))}/v1")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_role("heading", name="First draft (made up)")).to_be_visible()
    agent = page.url
    page.get_by_role("button", name="Test connection").first.click()
    expect(page.get_by_role("heading", name="Connected")).to_be_visible()

    page.goto(f"{agent}/prompt")
    expect(page.get_by_label("System prompt")).to_have_value(PROMPT)
    page.get_by_text("Limits", exact=True).click()
    page.get_by_text("The 27 tools").click()
    check_page(page, "prompt-edit")
