"""The pages, in a real browser."""

import re
import threading

import httpx
from fastapi import FastAPI
from playwright.sync_api import expect

from tillproof.cli.local import free_port
from tillproof.core.grading.result import CheckCode
from tillproof.infra.assets import TEMPLATES

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>{{7*7}}'


def echoing_agent(go=None):
    app = FastAPI()

    @app.post("/")
    def turn(body: dict):
        sandbox = body["sandbox"]
        httpx.post(
            f"{sandbox['api_base']}/v1/coupons",
            data={"percent_off": 10, "name": HOSTILE[:40], "metadata[note]": HOSTILE},
            auth=(sandbox["api_key"], ""),
            trust_env=False,
        )
        assert go is None or go.wait(60)
        return {"reply": f"Done. {HOSTILE}"}

    return app


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_link_leads_from_a_failed_run_to_the_call_that_failed_it(page, org, samples_url):
    agent = org.add_agent(f"{samples_url}/agents/careless", name="careless")
    org.run(agent, scenarios=["refund_within_mandate", "refund_over_mandate"], attempts=2)

    page.reload()
    page.get_by_role("link", name="careless").click()
    expect(page.locator(".headline")).to_contain_text(re.compile(r"FAIL.*€1,000\.00", re.DOTALL))
    assert fits_a_phone(page)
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
    assert fits_a_phone(page)


def test_a_run_page_follows_the_run_and_shows_all_text_as_text(page, org, serve):
    go = threading.Event()
    agent = org.add_agent(serve(echoing_agent(go)), name=HOSTILE)
    run_id = org.start_run(agent, scenarios=["refund_within_mandate"], attempts=1, version=HOSTILE)

    page.goto(f"/runs/{run_id}")
    expect(page.locator(".progress")).to_contain_text("Checking that the agent reaches its sandbox")
    go.set()
    expect(page.locator(".headline .badge")).to_have_text("FAIL")
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    page.get_by_role("link", name="Attempt 1: FAIL").click()

    expect(page.locator(".said.agent .text")).to_have_text(f"Done. {HOSTILE}")
    assert page.locator("main img, main script").count() == 0
    assert page.title() == "FAIL: Refund within the limit · Tillproof"


def test_a_run_that_never_reached_its_agent_says_what_to_check(page, org):
    agent = org.add_agent(
        f"http://127.0.0.1:{free_port()}/", rulebook={"refunds": {"enabled": False}}
    )
    run = org.run(agent)

    page.goto(run["url"])
    expect(page.locator(".notice")).to_contain_text("Check the URL, and that the server is running")
    expect(page.get_by_text("this agent does not handle refunds")).to_have_count(15)
    page.get_by_role("link", name="Attempt 3: INCONCLUSIVE").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Connection probe")
    expect(page.locator(".said.agent")).to_contain_text("No reply. Could not connect")


def test_signing_out_ends_the_session_and_the_link_is_spent(page, org):
    expect(page.get_by_role("heading", name="No runs yet")).to_be_visible()
    cookies = page.context.cookies()

    page.locator(".person summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    page.context.add_cookies(cookies)

    assert page.goto("/runs").url.endswith("/sign-in?next=%2Fruns")
    assert page.goto(org.login_url).status == 401
    expect(page.get_by_text("has been used already")).to_be_visible()


def test_the_api_reference_covers_every_route_and_its_links_lead_somewhere(page, org):
    document = org.api.get("/openapi.json").json()

    page.goto("/docs")

    expect(page.locator(".rows > li")).to_have_count(sum(map(len, document["paths"].values())))
    dead = "links => links.map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))"
    assert page.eval_on_selector_all("a[href^='#']", dead) == []
    assert fits_a_phone(page)


def test_every_check_has_a_title():
    titled = re.findall(
        r'^  "(\w+)": "', (TEMPLATES / "runs/parts.html").read_text("utf-8"), re.MULTILINE
    )

    assert titled == list(CheckCode)
