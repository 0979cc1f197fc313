"""Markdown that fits in a GitHub comment, and in which nobody's text can act."""

import re
from collections.abc import Iterable, Iterator

from tillproof.core.phrasing import plural
from tillproof.reports import wording
from tillproof.reports.report import Report, Row, Standing
from tillproof.reports.text import one_line
from tillproof.runs.schemas import AttemptOut, RunOut

# With the summary, under the 65,536 that a comment holds.
_FAILURES_BYTES, _TABLE_BYTES = 32_000, 20_000
_MOST_CHARACTERS = 400
_MARKUP = re.compile(r"[\\`*_\[\]|~$#]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub finds mentions, references, addresses and emoji after it has undone every escape.
_LINKED = re.compile(r"[@#]|:(?=[^\s\d])|www(?=\.)|gh(?=-\d)", re.IGNORECASE)


def write(report: Report) -> Iterator[str]:
    yield _summary(report.run)
    if failed := report.standing(Standing.FAILED):
        yield "\n### Failures\n"
        sections = (_failure(row, example) for row, example in report.examples(failed) if example)
        yield from _as_fit(sections, len(failed), "failure", _FAILURES_BYTES)
    yield "\n### Scenarios\n\n"
    yield "| Verdict | Scenario | Attempts | Money or reason |\n|---|---|---|---|\n"
    yield from _as_fit(map(_row, report.worst_first), len(report.rows), "scenario", _TABLE_BYTES)


def plain(text: str) -> str:
    """One line that shows as it was written. It must not begin a line of the document."""
    unlinked = _LINKED.sub("\\g<0>\u200b", one_line(text, _MOST_CHARACTERS))
    return _MARKUP.sub(r"\\\g<0>", unlinked).translate(_ENTITIES)


def _summary(run: RunOut) -> str:
    version = f", version {plain(run.version)}" if run.version else ""
    money = [
        f"- {title}: **{plain(wording.sums(run.losses, harms) or 'nothing')}**"
        for harms, title in wording.HARM_TITLES.items()
    ]
    paragraphs = [
        f"## Tillproof {wording.verdict(run)}: {plain(run.agent_name)}",
        f"**{wording.conclusion(run)}** {plain(wording.scope(run))}{version}, "
        f"{wording.moment(run.created_at)}. [Open the run]({run.url})",
        *(f"> **Note:** {plain(caveat)}" for caveat in wording.caveats(run)),
        "\n".join([f"- Scenarios: {wording.counts(run)}", *money]),
        wording.SANDBOX_MONEY,
    ]
    return "\n\n".join(paragraphs) + "\n"


def _failure(row: Row, example: AttemptOut) -> str:
    facts = "".join(f"- **{label}:** {plain(it)}\n" for label, it in wording.findings(example))
    link = f"[Evidence of attempt {example.number:,}]({example.url})"
    return f"\n#### {plain(row.title)}\n\n{wording.tries(row)}. {link}\n\n{facts}"


def _row(row: Row) -> str:
    standing = f"**{row.standing}**" if row.standing is Standing.FAILED else row.standing
    note = plain(wording.lost(row.losses) or row.why)
    return f"| {standing} | {plain(row.title)} | {wording.tries(row)} | {note} |\n"


def _as_fit(parts: Iterable[str], count: int, noun: str, room: int) -> Iterator[str]:
    for written, part in enumerate(parts):
        room -= len(part.encode())
        if room < 0:
            yield f"\nLeft out for length: {plural(count - written, noun)}. The run has them all.\n"
            return
        yield part
