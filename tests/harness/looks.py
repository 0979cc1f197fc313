"""Checking a page in the browser for what would keep anyone from using it."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
_AXE = Axe().axe_script
# Sifted in the browser, since axe's whole report takes as long to carry over as to make.
_SERIOUS_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], selectors: false });
  return violations
    .filter(it => ["serious", "critical"].includes(it.impact))
    .map(it => [it.id, it.nodes.slice(0, 3).map(node => node.html.slice(0, 200))]);
}"""


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    fits = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size(DESKTOP)
    return fits


def provide_axe(context):
    """Spare each `serious_findings` the sending and compiling of half a megabyte of script."""
    context.add_init_script(f"window.loadAxe = () => {{ {_AXE}\n }}")


def serious_findings(page):
    if not page.evaluate("window.axe || window.loadAxe?.(), 'axe' in window"):
        page.evaluate(_AXE)
    return [tuple(it) for it in page.evaluate(_SERIOUS_FINDINGS)]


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
