"""The fixtures of a real browser, which is started once."""

import asyncio
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness.looks import provide_axe

# The headless shell first, which needs a fraction of the processor time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Fewer processes, and no compiling that a short visit never earns back.
FLAGS = (
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--in-process-gpu",
    "--js-flags=--no-maglev --no-opt --no-flush-bytecode --min-semi-space-size=32",
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def launched_browser():
    if not (chromium := next(filter(None, map(shutil.which, BROWSERS)), None)):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the page tests need Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        loop = asyncio.get_running_loop()
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS), loop
        asyncio._set_running_loop(loop)


@pytest.fixture(scope="module")
def browser(launched_browser):
    # Playwright parks an event loop in this thread, which must not keep other tests from theirs.
    browser, loop = launched_browser
    asyncio._set_running_loop(loop)
    yield browser
    asyncio._set_running_loop(None)


@pytest.fixture
def visitor(browser, service):
    """A page that is not signed in. Any script, policy or missing-file error fails the test."""
    errors = []

    def note(message):
        # Chromium also logs each page that it is given with a 4xx, such as a refused form.
        refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not refusal:
            errors.append(message.text)

    with browser.new_context(base_url=service.url) as context:
        provide_axe(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", note)
        yield page
    assert errors == []
