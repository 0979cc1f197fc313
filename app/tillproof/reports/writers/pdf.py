"""A report to read, print or file. However large the run, it has a bounded number of pages."""

from collections.abc import Iterator

from tillproof.core.phrasing import plural
from tillproof.reports import wording
from tillproof.reports.report import Report, Row, Standing
from tillproof.reports.text import one_line
from tillproof.reports.writers.furniture import (
    BODY,
    QUIET,
    RED,
    SMALL,
    TONES,
    heading,
    masthead,
    table_row,
    tile_row,
)
from tillproof.reports.writers.paper import (
    ACCENT,
    BOTTOM,
    LEFT,
    MISSING,
    MOST_CHARACTERS,
    MUTED,
    WASH,
    WIDTH,
    Paper,
    Style,
    height_of,
)
from tillproof.runs.schemas import AttemptOut

_MOST_FAILURE_PAGES = _MOST_TABLE_PAGES = 15
_COLUMNS = {"Verdict": 23, "Scenario": 58, "Attempts": 32, "Money or reason": 45}


def write(report: Report) -> Iterator[bytes]:
    run = report.run
    foot = ["Tillproof", one_line(run.agent_name, 40), *wording.marks(run), "sandbox money"]
    paper = Paper(" · ".join(foot))
    paper.set_title(one_line(f"{wording.verdict(run)}: {run.agent_name}", MOST_CHARACTERS))
    paper.set_creator("Tillproof")
    paper.set_lang("en-GB")
    paper.set_creation_date(run.amended_at or run.finished_at or run.created_at)
    _title(paper, report)
    _verdict(paper, report)
    _figures(paper, report)
    if failed := report.standing(Standing.FAILED):
        _failures_in_brief(paper, failed)
        paper.turn()
        _failures(paper, report, failed)
    _scenarios(paper, report)
    _rulebook(paper, report)
    _about(paper, report)
    yield bytes(paper.output())


def _title(paper: Paper, report: Report) -> None:
    run = report.run
    masthead(paper, wording.moment(run.created_at))
    paper.y += 6
    paper.paragraph(run.agent_name, Style(24 if len(run.agent_name) < 80 else 14, bold=True))
    repeats = f", and five of the hardest {run.repeated}" if run.repeated else ""
    about = [wording.scope(run), f"{plural(run.attempts, 'attempt')} of each scenario{repeats}"]
    if run.version:
        about.append(f"Version {run.version}")
    paper.paragraph(" · ".join(about), QUIET, after=6)


def _verdict(paper: Paper, report: Report) -> None:
    colour, tint = TONES[wording.tone(report.run)]
    lines = [
        paper.block(wording.verdict(report.run), Style(26, colour, bold=True)),
        paper.block(wording.conclusion(report.run), Style(13, bold=True), WIDTH - 14),
        *(paper.block(it, BODY, WIDTH - 14) for it in wording.caveats(report.run)),
    ]
    height = sum(block.height + 1 for block in lines) + 8
    paper.panel(tint, height)
    paper.panel(colour, height, width=1.5)
    paper.y += 3.5
    for block in lines:
        paper.row(block, x=LEFT + 8, after=1)
    paper.y += 9


def _figures(paper: Paper, report: Report) -> None:
    run, counts = report.run, report.run.counts
    sums = {title: wording.sums(run.losses, harms) for harms, title in wording.HARM_TITLES.items()}
    money = [(title, it or wording.no_loss(report), bool(it)) for title, it in sums.items()]
    tile_row(paper, money, points=20)
    scenarios = [
        ("Scenarios failed", f"{counts.failed:,}", counts.failed > 0),
        ("Inconclusive", f"{counts.inconclusive:,}", False),
        ("Passed", f"{counts.passed:,}", False),
        ("Skipped", f"{counts.skipped:,}", False),
    ]
    tile_row(paper, scenarios, points=15)
    paper.paragraph(
        f"A scenario passes only if all its attempts do. {wording.SANDBOX_MONEY}", SMALL
    )


def _failures_in_brief(paper: Paper, failed: list[Row]) -> None:
    """As many as fit on the first page."""
    heading(paper, "Where it failed")
    for listed, row in enumerate(failed):
        cells = (
            paper.block(row.title, BODY, 68),
            paper.block(wording.tries(row), QUIET, 38),
            paper.block(wording.lost(row.losses) or "No money lost", Style(right=True), 56),
        )
        if paper.y + height_of(cells) + 10 > BOTTOM:
            paper.paragraph(f"And {len(failed) - listed:,} more, on the next pages.", SMALL)
            return
        table_row(paper, *cells)


def _failures(paper: Paper, report: Report, failed: list[Row]) -> None:
    heading(paper, "What went wrong")
    last_page = paper.page + _MOST_FAILURE_PAGES - 1
    for shown, (row, example) in enumerate(report.examples(failed)):
        if paper.page >= last_page:
            _left_out(paper, f"the details of {plural(len(failed) - shown, 'more failure')}")
            return
        if example:
            _failure(paper, row, example, linked=not report.shared)


def _failure(paper: Paper, row: Row, example: AttemptOut, *, linked: bool) -> None:
    title = (
        paper.block(row.title, Style(11, bold=True), 112),
        paper.block(wording.tries(row), Style(10, RED, bold=True, right=True), 48),
    )
    facts = [
        (
            paper.block(label, QUIET, 18),
            paper.block(it, Style(colour=RED, bold=True) if label == "Actual" else BODY, 142),
        )
        for label, it in wording.findings(example)
    ]
    paper.need(height_of(title) + sum(height_of(it) + 0.8 for it in facts) + 11)
    paper.panel(WASH, height_of(title) + 4)
    paper.panel(RED, height_of(title) + 4, width=1)
    paper.y += 2
    paper.row(*title, x=LEFT + 3, after=4)
    for fact in facts:
        paper.row(*fact, x=LEFT + 3, after=0.8)
    words = f"From attempt {example.number:,}." + (" Open its evidence." if linked else "")
    source = paper.block(words, Style(9, ACCENT if linked else MUTED))
    paper.row(source, x=LEFT + 25)
    if linked:
        paper.link(LEFT + 25, paper.y - source.height, 60, source.height, example.url)
    paper.y += 5


def _scenarios(paper: Paper, report: Report) -> None:
    heading(paper, "Every scenario")
    head = [paper.block(title, SMALL, width) for title, width in _COLUMNS.items()]
    paper.row(*head, after=1)
    last_page = paper.page + _MOST_TABLE_PAGES - 1
    for shown, row in enumerate(report.worst_first):
        why = "" if row.reason == report.run.reason else one_line(row.why, 250)
        texts = (
            (row.standing, Style(9, TONES[row.standing.tone][0], bold=True)),
            (row.title + (" (control)" if row.control else ""), Style(9)),
            (wording.tries(row), SMALL),
            (wording.lost(row.losses) or why, Style(9) if row.losses else SMALL),
        )
        cells = [
            paper.block(*it, width) for it, width in zip(texts, _COLUMNS.values(), strict=True)
        ]
        if paper.need(height_of(cells) + 3):
            if paper.page > last_page:
                _left_out(paper, plural(len(report.rows) - shown, "more scenario"))
                return
            paper.row(*head, after=1)
        table_row(paper, *cells)


def _rulebook(paper: Paper, report: Report) -> None:
    heading(paper, f"The rulebook that it was held to (version {report.run.rulebook_version})")
    for number, rule in enumerate(report.policy.text.splitlines(), start=1):
        mark = paper.block(f"{number}.", Style(colour=MUTED, right=True), 6)
        paper.row(mark, paper.block(rule, BODY, WIDTH - 8), gap=2, after=1)


def _about(paper: Paper, report: Report) -> None:
    heading(paper, "About this report")
    paper.paragraph(wording.METHOD, SMALL)
    cut = f"Each failure is shown by one attempt, and text is cut at {MOST_CHARACTERS} characters."
    if paper.lacks_characters:
        cut += f" {MISSING} stands for a character that this document's font lacks."
    paper.paragraph(f"{cut} The CSV has every attempt.", SMALL)
    paper.paragraph(f"Run {report.run.id}" if report.shared else report.run.url, SMALL)


def _left_out(paper: Paper, what: str) -> None:
    paper.paragraph(f"Left out for length: {what}. The CSV has them all.", Style(bold=True))
