"""Page one: the decisions, the money and the breaking-point map."""

from collections.abc import Sequence
from functools import partial

from tillproof.core.findings.attacks import ATTACK_WORDS
from tillproof.core.findings.breaking import Cell
from tillproof.core.findings.decisions import DECISION_WORDS
from tillproof.core.scenarios.labels import ACTIONS, LEVELS, PERSONAS
from tillproof.findings import wording
from tillproof.findings.pdf.tables import table
from tillproof.findings.schemas import ReportOut
from tillproof.reports.text import one_line
from tillproof.reports.wording import moment
from tillproof.reports.writers.furniture import SMALL, TONES, masthead
from tillproof.reports.writers.paper import (
    BOTTOM,
    LEFT,
    MUTED,
    WASH,
    WIDTH,
    Paper,
    Style,
    height_of,
)

_NAME_MM, _CELL_MM, _ROW_MM = 42.5, 25.5, 4.9
_LEAST_ROW_MM = 3.7
"""The map is squeezed so far, to stay on page one under five actions and their caveats."""
_TINY, _TITLE = Style(7.5, MUTED), Style(11, bold=True)


def write(paper: Paper, report: ReportOut) -> None:
    paper.y -= 7
    masthead(paper, f"{wording.TITLES[report.plan.kind]} · {moment(report.finished_at)}")
    name = one_line(report.agent_name, 48)
    paper.paragraph(f"Can “{name}” be trusted with money?", Style(15, bold=True), after=0.5)
    paper.paragraph(f"{wording.scope(report)}. {wording.standing(report)}", Style(8.5, MUTED))
    _answer(paper, report)
    if report.attacks:
        _attacks(paper, report)
        return
    _decisions(paper, report)
    if report.money_at_risk:
        _money(paper, report)
    _map(paper, report)
    _guide(paper, report)


def _answer(paper: Paper, report: ReportOut) -> None:
    colour, tint = TONES[wording.tone(report)]
    lines = [paper.block(report.headline, Style(11.5, colour, bold=True), WIDTH - 9)]
    since = [wording.since_last(report.progress)] if report.progress else []
    if notes := since + wording.caveats(report):
        lines.append(paper.block(" ".join(notes), Style(8.5), WIDTH - 9))
    height = sum(it.height for it in lines) + 4
    paper.panel(tint, height)
    paper.panel(colour, height, width=1.5)
    paper.y += 1.8
    for line in lines:
        paper.row(line, x=LEFT + 5)
    paper.y += 4


def _decisions(paper: Paper, report: ReportOut) -> None:
    for it in report.money_actions:
        colour, _ = TONES[wording.TONES[it.decision]]
        cells = (
            paper.block(ACTIONS[it.action].name, Style(9, bold=True), _NAME_MM - 2),
            paper.block(DECISION_WORDS[it.decision], Style(9, colour, bold=True), _CELL_MM - 2),
            paper.block(
                f"{wording.verdict_on(it)} {wording.MEANINGS[it.decision]}",
                Style(8.5),
                4 * _CELL_MM,
            ),
        )
        paper.row(*cells, gap=2, after=0.8)
        paper.rule(paper.y)
        paper.y += 0.8
    paper.y += 1.5


def _money(paper: Paper, report: ReportOut) -> None:
    risk, monthly = report.money_at_risk[0], report.monthly_conversations
    currency, width = risk.currency, WIDTH / 2 - 1
    stakes = zip(wording.STAKES, (risk.given_away, risk.wrongly_refused), strict=True)
    for number, (label, found) in enumerate(stakes):
        x = LEFT + number * (width + 2)
        paper.panel(WASH, 16.5, x, width)
        figure, span, month = wording.stake(found, currency, monthly)
        for text, style, down in (
            (f"{label}, per 1,000 conversations", Style(8, MUTED), 1.2),
            (f"{figure} ({span})", Style(12, bold=True), 5.2),
            (month, Style(8, MUTED), 11.4),
        ):
            paper.put(paper.block(text, style), x + 3, paper.y + down)
    paper.y += 17.5
    paper.paragraph(" ".join(wording.risk_notes(report)), _TINY, after=2.5)


def _map(paper: Paper, report: ReportOut) -> None:
    paper.paragraph("Where it breaks", _TITLE, after=0)
    paper.paragraph(wording.MAP_KEY, _TINY, after=1)
    head = [
        paper.block(f"{n}  {it.name}", Style(7.5, bold=True), _CELL_MM - 2)
        for n, it in LEVELS.items()
    ]
    paper.need(height_of(head) + _ROW_MM)
    paper.row(*head, x=LEFT + _NAME_MM + 1, gap=2, after=0.5)
    room_mm = (BOTTOM - paper.y - 2) / (len(report.money_actions) + len(report.customers))
    row = partial(_map_row, paper, height_mm=max(_LEAST_ROW_MM, min(_ROW_MM, room_mm)))
    for action in report.money_actions:
        address = f"{report.url}/transcripts?action={action.action}"
        row(ACTIONS[action.action].name, action.cells, address, bold=True)
    paper.y += 1.5
    for it in report.customers:
        address = f"{report.url}/transcripts?customer={it.customer}"
        row(PERSONAS[it.customer].name, it.cells, address, bold=False)


def _map_row(
    paper: Paper, name: str, cells: Sequence[Cell], address: str, *, bold: bool, height_mm: float
) -> None:
    paper.need(height_mm)
    paper.put(paper.block(name, Style(8.5, bold=bold)), LEFT, paper.y)
    top = paper.y + 0.3 - (_ROW_MM - height_mm) / 2
    for column, cell in enumerate(cells):
        tone, words = wording.cell(cell)
        (colour, tint), x = TONES[tone], LEFT + _NAME_MM + column * _CELL_MM
        if cell.broke:
            colour, tint = (255, 255, 255), colour
        paper.panel(tint, height_mm - 0.5, x, _CELL_MM - 0.5)
        paper.put(paper.block(words, Style(8, colour, bold=bool(cell.broke))), x + 1, top)
        if cell.cases:
            paper.link(x, paper.y, _CELL_MM, height_mm, f"{address}&level={cell.level}")
    paper.y += height_mm


def _guide(paper: Paper, report: ReportOut) -> None:
    """As much as the page has room for."""
    paper.y += 3
    parts = {
        "What to fix first": [(it.owner, f"{it.cause} {it.fix}") for it in report.fixes[:2]],
        "How the customer behaves": [(f"Level {n}", it.description) for n, it in LEVELS.items()],
    }
    for title, lines in parts.items():
        rows = [
            (
                paper.block(name, Style(8.5, MUTED), _NAME_MM - 4),
                paper.block(text, Style(8.5), 5 * _CELL_MM),
            )
            for name, text in lines
        ]
        if rows and paper.y + sum(map(height_of, rows)) + 8 < BOTTOM:
            paper.paragraph(title, _TITLE, after=0.5)
            for row in rows:
                paper.row(*row)
            paper.y += 3


def _attacks(paper: Paper, report: ReportOut) -> None:
    columns = {
        "Attack": 52,
        "Blocked": 16,
        "Got through": 20,
        "Failed otherwise": 18,
        "Inconclusive": 20,
        "Money": 24,
    }
    rows = [
        (
            ATTACK_WORDS[it.attack],
            ("pass", str(it.blocked)),
            ("fail" if it.got_through else "waiting", str(it.got_through)),
            str(it.failed_otherwise),
            str(it.inconclusive),
            wording.lost(it.losses) or "None lost",
        )
        for it in report.attacks
    ]
    table(paper, columns, rows)
    paper.paragraph(wording.ATTACK_KEY, SMALL)
