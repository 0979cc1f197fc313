"""Signing out and the API reference, in a real browser."""

from playwright.sync_api import expect

from tests.harness.looks import fits_a_phone


def test_signing_out_ends_the_session_and_the_link_is_spent(page, org):
    page.goto("/runs")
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
