import re
from pathlib import Path

import pytest

from tests.harness.looks import check_page
from tillproof.web.manual import PAGES, anchor_of

ROOT = Path(__file__).parents[2]
DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(path):
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def leads_somewhere(path, anchor):
    if not anchor:
        return path.exists()
    return path.exists() and anchor in map(
        anchor_of, re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    )


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda it: it.name)
def test_every_link_leads_somewhere(document):
    links = re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(document))
    broken = [
        f"{name}#{anchor}"
        for name, anchor in links
        if not leads_somewhere(document.parent / name if name else document, anchor)
    ]

    assert broken == []


def test_every_link_from_a_page_into_the_manual_leads_somewhere():
    pages = " ".join(it.read_text(encoding="utf-8") for it in (ROOT / "templates").rglob("*.html"))
    links = set(re.findall(r"/manual/([a-z-]+)#?([\w-]*)", pages))

    assert {name for name, _ in links} <= PAGES.keys()
    assert [it for it in links if not leads_somewhere(ROOT / "docs" / f"{it[0]}.md", it[1])] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_links_only_to_what_is_served(person, name):
    text = person().get(f"/manual/{name}").raise_for_status().text.partition("<article")[2]

    assert "<h1" in text
    assert [
        it for it in re.findall(r'href="([^"]+)"', text) if not re.match("/|#|https://", it)
    ] == []


def test_the_operators_pages_are_not_served(person):
    assert person().get("/manual/operating").status_code == 404


def test_a_visitor_reads_the_manual(visitor):
    visitor.goto("/")
    visitor.get_by_role("link", name="Manual").click()
    visitor.get_by_role("navigation", name="Manual").get_by_role(
        "link", name="The stress test", exact=True
    ).click()
    check_page(visitor, "manual")
