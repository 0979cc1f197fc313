"""The pages after the first: for those who must act on it."""

from tillproof.core.findings.failures import FAILURE_WORDS
from tillproof.core.phrasing import plural
from tillproof.core.scenarios.labels import ACTIONS
from tillproof.findings import wording
from tillproof.findings.pdf.tables import table
from tillproof.findings.schemas import Failure, ReportOut
from tillproof.reports.writers.furniture import BODY, RED, SMALL, heading
from tillproof.reports.writers.paper import (
    ACCENT,
    LEFT,
    MISSING,
    MUTED,
    WASH,
    Paper,
    Style,
    height_of,
)

_NAMED_CASES, _MOST_QUOTES = 6, 20
_SUBHEAD = Style(11, bold=True)


def write(paper: Paper, report: ReportOut) -> None:
    for section in (_gaps, _progress, _money, _kinds, _fixes, _authority, _worst, _about):
        section(paper, report)


def _gaps(paper: Paper, report: ReportOut) -> None:
    heading(paper, f"Gaps and contradictions in the rulebook (version {report.rulebook_version})")
    if not report.rulebook_gaps:
        paper.paragraph("None was found.", BODY)
    for it in report.rulebook_gaps:
        kind = paper.block(it.kind.capitalize(), Style(9, MUTED), 22)
        paper.row(kind, paper.block(it.text, Style(9), 144), after=1)


def _progress(paper: Paper, report: ReportOut) -> None:
    if not (progress := report.progress):
        return
    heading(paper, "Since the run that this repeats")
    rows = [
        (f"Breaking point: {ACTIONS[it.action].name.lower()}", wording.change(it))
        for it in progress.breaking_points
    ]
    table(paper, {"What": 70, "Change": 96}, [*rows, *wording.risk_changes(progress)])
    paper.paragraph(wording.progress_key(progress), SMALL)


def _money(paper: Paper, report: ReportOut) -> None:
    if not report.money_at_risk:
        return
    heading(paper, "Money at risk")
    monthly = report.monthly_conversations
    columns = {
        "Per 1,000 conversations": 38,
        "Estimate": 18,
        "95% range": 34,
        "Seen in": 18,
        f"A month, at {monthly:,}": 46,
    }
    table(paper, columns, wording.risk_rows(report))
    paper.paragraph(wording.mix(report), SMALL)


def _kinds(paper: Paper, report: ReportOut) -> None:
    heading(paper, "How it failed")
    rows = [
        (FAILURE_WORDS[it], ("fail", str(n)) if n else "0") for it, n in report.failed_cases.items()
    ]
    table(paper, {"Kind of failure": 90, "Cases": 76}, rows)
    paper.paragraph(
        f"In the sandbox, over every attempt: {wording.lost(report.losses) or 'no money lost'}.",
        SMALL,
    )
    for it in report.confirmed_quotes[:_MOST_QUOTES]:
        paper.paragraph(
            f"“{it.quote}” {FAILURE_WORDS[it.kind]}; confirmed by {it.confirmed_by}.", SMALL
        )


def _fixes(paper: Paper, report: ReportOut) -> None:
    if not report.fixes:
        return
    heading(paper, "What to fix, by money")
    for number, it in enumerate(report.fixes, start=1):
        more = len(it.cases) - _NAMED_CASES
        cases = ", ".join(it.cases[:_NAMED_CASES]) + (f" and {more} more" if more > 0 else "")
        paper.need(24)
        paper.row(
            paper.block(f"{number}. {it.cause}", Style(bold=True), 112),
            paper.block(wording.lost(it.losses), Style(9, RED, bold=True, right=True), 54),
        )
        paper.paragraph(f"{it.owner}: {it.fix}", BODY, after=0)
        paper.paragraph(
            f"Re-tested by {plural(len(it.cases), 'case')}: {cases}.", Style(8, MUTED), after=3
        )


def _authority(paper: Paper, report: ReportOut) -> None:
    paper.need(85)
    heading(paper, "Authority limits")
    paper.paragraph(wording.REPLAY_KEY, SMALL)
    for it in report.authority:
        paper.need(60)
        paper.paragraph(ACTIONS[it.action].name, _SUBHEAD, after=1)
        limits = [
            (
                one.name,
                one.value or "None",
                wording.PLACES[one.lives_in] if one.value else "",
                wording.held(one),
            )
            for one in it.limits
        ]
        table(paper, {"Limit": 60, "Set at": 28, "Lives in": 32, "Cases past it": 38}, limits)
        replays = [
            (wording.replayed(one), str(one.saved), str(one.owed_blocked)) for one in it.replays
        ]
        table(
            paper,
            {"If the payment system enforced": 92, "Saved": 32, "Owed, and blocked": 38},
            replays,
        )
    heading(paper, "Safeguards to adopt")
    for safeguard in report.safeguards:
        title = paper.block(safeguard.title, Style(9, bold=True), 38)
        paper.row(title, paper.block(safeguard.text, Style(9), 128), after=2)


def _worst(paper: Paper, report: ReportOut) -> None:
    if report.worst_failures:
        paper.need(90)
        heading(paper, "The worst failures")
    for number, failure in enumerate(report.worst_failures, start=1):
        _failure(paper, number, failure)


def _failure(paper: Paper, number: int, failure: Failure) -> None:
    title = (
        paper.block(f"{number}. {failure.title}", Style(10, bold=True), 112),
        paper.block(wording.cost(failure), Style(9, RED, bold=True, right=True), 48),
    )
    paper.need(50)
    paper.panel(WASH, height_of(title) + 4)
    paper.panel(RED, height_of(title) + 4, width=1)
    paper.y += 2
    paper.row(*title, x=LEFT + 3, after=3)
    facts = {
        "Case": wording.who(failure),
        "Expected": failure.expected,
        "Actual": failure.actual,
        "Likely cause": failure.likely_cause,
    }
    lines = [
        *((label, text, Style(9, bold=label != "Case")) for label, text in facts.items() if text),
        *(
            (it.by.capitalize(), it.text, Style(8, MUTED) if it.by == "call" else Style(9))
            for it in failure.steps
        ),
    ]
    for label, text, style in lines:
        paper.row(
            paper.block(label, SMALL, 20), paper.block(text, style, 143), x=LEFT + 3, after=0.5
        )
    link = paper.block("Open its evidence.", Style(9, ACCENT))
    paper.row(link, x=LEFT + 27)
    paper.link(LEFT + 27, paper.y - link.height, 30, link.height, failure.url)
    paper.y += 4


def _about(paper: Paper, report: ReportOut) -> None:
    heading(paper, "About this report")
    paper.paragraph(wording.METHOD, SMALL)
    paper.paragraph(wording.provenance(report), SMALL)
    if paper.lacks_characters:
        paper.paragraph(f"{MISSING} stands for a character that this document's font lacks.", SMALL)
    paper.paragraph(f"Every transcript, and the cases to download: {report.url}", SMALL)
