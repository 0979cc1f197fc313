"""The users' pages of the manual, served from the same Markdown that the repository shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from tillproof.infra import assets
from tillproof.infra.errors import NotFound
from tillproof.infra.pages import redirect, render

if TYPE_CHECKING:
    from markdown_it.token import Token

PAGES = {
    "agents": "Connecting an agent",
    "ci": "Runs and CI",
    "scenarios": "Scenarios and rulebooks",
    "grading": "Grading",
    "stress-test": "The stress test",
    "twin": "The Stripe twin",
    "api": "API and webhooks",
}
router = APIRouter(prefix="/manual")
_PAGE = re.compile(r"(?P<name>[a-z-]+)\.md(?P<anchor>#.+)?")
_SCHEMA = re.compile(r"schemas/[a-z]+\.json")


@dataclass(frozen=True)
class Page:
    html: Markup
    sections: list[tuple[str, str]]
    """Each one's anchor and title."""


@router.get("")
def manual() -> Response:
    return redirect(f"/manual/{next(iter(PAGES))}")


@router.get("/{page}")
def manual_page(request: Request, page: str) -> Response:
    if page not in PAGES:
        raise NotFound("page of the manual")
    return render(request, "manual.html", pages=PAGES, name=page, page=_read(page))


def anchor_of(heading: str) -> str:
    """As GitHub makes it, so that one link works in both places."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


@cache
def _read(name: str) -> Page:
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse((assets.DOCS / f"{name}.md").read_text(encoding="utf-8"))
    sections = []
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            title = "".join(it.content for it in following.children or ())
            token.attrSet("id", anchor_of(title))
            sections += [(anchor_of(title), title)] * (token.tag == "h2")
        elif token.children:
            token.children = list(_relinked(token.children))
    html = markdown.renderer.render(tokens, markdown.options, {})
    # What can scroll sideways must take the keyboard's focus.
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    html = html.replace("</table>", "</table></div>").replace("<pre>", '<pre tabindex="0">')
    return Page(Markup(html), sections)  # noqa: S704


def _relinked(tokens: list["Token"]) -> Iterator["Token"]:
    """A link to a file that only the repository has is left as its words."""
    kept = True
    for token in tokens:
        if token.type == "link_open" and (
            kept := bool(href := _served_at(str(token.attrs["href"])))
        ):
            token.attrSet("href", str(href))
        if kept or token.type not in ("link_open", "link_close"):
            yield token


def _served_at(href: str) -> str | None:
    if (page := _PAGE.fullmatch(href)) and page["name"] in PAGES:
        return f"/manual/{page['name']}{page['anchor'] or ''}"
    if _SCHEMA.fullmatch(href):
        return f"/api/v1/{href}"
    return href if href.startswith(("#", "https://")) else None
