from collections.abc import Iterable, Mapping, Sequence

from tillproof.reports.writers.furniture import SMALL, TONES, table_row
from tillproof.reports.writers.paper import Paper, Style, height_of

Text = str | tuple[str, str]
"""Plain, or with its tone first."""


def table(paper: Paper, columns: Mapping[str, float], rows: Iterable[Sequence[Text]]) -> None:
    """`columns` holds each one's title and width."""
    head = [paper.block(title, SMALL, width) for title, width in columns.items()]
    paper.need(20)
    paper.row(*head, after=1)
    for row in rows:
        cells = [
            paper.block(it, Style(9), width)
            if isinstance(it, str)
            else paper.block(it[1], Style(9, TONES[it[0]][0], bold=True), width)
            for it, width in zip(row, columns.values(), strict=True)
        ]
        if paper.need(height_of(cells) + 3):
            paper.row(*head, after=1)
        table_row(paper, *cells)
    paper.y += 2
