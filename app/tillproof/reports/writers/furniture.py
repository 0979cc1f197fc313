"""The colours, headings, tiles and table rows that our PDFs share."""

from tillproof.reports.writers.paper import (
    ACCENT,
    INK,
    LEFT,
    MUTED,
    WASH,
    WIDTH,
    Block,
    Colour,
    Paper,
    Style,
    height_of,
)

RED: Colour = (179, 34, 27)
# A colour for text, and one for behind it.
TONES: dict[str, tuple[Colour, Colour]] = {
    "pass": ((17, 104, 58), (226, 245, 233)),
    "fail": (RED, (253, 234, 232)),
    "inconclusive": ((125, 82, 0), (253, 242, 214)),
    "info": (ACCENT, (235, 240, 254)),
    "waiting": (MUTED, WASH),
}
BODY, QUIET, SMALL = Style(), Style(colour=MUTED), Style(9, MUTED)


def masthead(paper: Paper, aside: str) -> None:
    paper.row(
        paper.block("Tillproof", Style(14, ACCENT, bold=True), 80),
        paper.block(aside, Style(10, MUTED, right=True), 86),
        after=2,
    )
    paper.rule(paper.y)
    paper.y += 2


def tile_row(paper: Paper, tiles: list[tuple[str, str, bool]], *, points: float) -> None:
    """Each is a label, a figure, and whether it is bad news."""
    width = (WIDTH + 4) / len(tiles) - 4
    figures = [
        paper.block(figure, Style(points, RED if bad else INK, bold=True), width - 10)
        for _, figure, bad in tiles
    ]
    height = height_of(figures) + 11
    for number, ((label, _, _), figure) in enumerate(zip(tiles, figures, strict=True)):
        x = LEFT + number * (width + 4)
        paper.panel(WASH, height, x, width)
        paper.put(paper.block(label, SMALL), x + 5, paper.y + 3.5)
        paper.put(figure, x + 5, paper.y + 8)
    paper.y += height + 4


def heading(paper: Paper, text: str) -> None:
    paper.y += 5
    paper.need(35)
    paper.paragraph(text, Style(14, bold=True))


def table_row(paper: Paper, *cells: Block) -> None:
    paper.rule(paper.y)
    paper.y += 1.3
    paper.row(*cells, after=1.3)
