"""Checking a page in the browser for what would keep anyone from using it."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    fits = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size(DESKTOP)
    return fits


def serious_findings(page):
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    return [
        (it["id"], [node["html"][:200] for node in it["nodes"][:3]])
        for it in found
        if it["impact"] in ("serious", "critical")
    ]


def check_page(page, name):
    """Assert that axe finds nothing serious and that the page fits a phone.

    With SCREENSHOTS set to a folder, also save the page there: light, dark and on a phone.
    """
    if folder := os.environ.get("SCREENSHOTS"):
        for look, size in (("dark", DESKTOP), ("phone", PHONE), ("light", DESKTOP)):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme="dark" if look == "dark" else "light")
            page.screenshot(path=Path(folder) / f"{name}-{look}.png", full_page=True)
            assert serious_findings(page) == [], look
    assert serious_findings(page) == []
    assert fits_a_phone(page)
