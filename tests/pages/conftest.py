import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


# Playwright keeps an event loop in this thread, which must be gone before other tests start theirs.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (chromium := chromium or shutil.which("google-chrome")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the page tests need Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, service, org):
    """Signed in through the organisation's link. Any script or policy error fails the test."""
    errors = []
    with browser.new_context(base_url=service.url) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda it: "Content Security" in it.text and errors.append(it.text))
        page.goto(org.login_url)
        yield page
    assert errors == []
