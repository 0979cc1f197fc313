"""One HTML file that needs nothing else. The shared pages are made of the same templates."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from markupsafe import Markup

from tillproof.infra import assets
from tillproof.infra.pages import templates
from tillproof.reports import wording
from tillproof.reports.report import Report, Standing
from tillproof.reports.text import printable

_STYLESHEETS = ("base.css", "evidence.css", "report.css")


def write(report: Report) -> Iterator[str]:
    template = templates().get_template("reports/file.html")
    attempts = report.evidence(it for row in report.worst_first for it in row.sample)
    return map(printable, template.generate(context_of(report), style=_style(), attempts=attempts))


def context_of(report: Report) -> dict[str, Any]:
    return {
        "report": report,
        "run": report.run,
        "wording": wording,
        "failed": report.standing(Standing.FAILED),
    }


@cache
def _style() -> Markup:
    sheets = ((assets.STATIC / name).read_text(encoding="utf-8") for name in _STYLESHEETS)
    return Markup("".join(sheets))  # noqa: S704 - our own files
