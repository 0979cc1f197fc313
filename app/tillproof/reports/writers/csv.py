"""CSV for spreadsheets: a row for each attempt."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from tillproof.core.grading.result import Harm
from tillproof.core.grading.summary import Loss
from tillproof.core.money import DECIMALS
from tillproof.core.phrasing import clipped
from tillproof.reports import wording
from tillproof.reports.report import Report, Tried
from tillproof.reports.text import printable
from tillproof.runs.schemas import AttemptOut

Cells = dict[str, str | int | Decimal]
COLUMNS = (
    "scenario",
    "title",
    "attempt",
    "verdict",
    "amount",
    "currency",
    "lost_by_company",
    "at_customers_expense",
    "rule",
    "expected",
    "actual",
    "reason",
    "request",
    "reply",
    "did",
    "scenario_verdict",
    "finished_at_utc",
    "evidence_url",
    "attempt_id",
    "agent",
    "version",
    "run_id",
    "run_verdict",
    "run_summary",
)
# Excel's cells hold 32,767 UTF-16 units, and a character can take two.
_MOST_CHARACTERS = 16_000
# Where Excel splits on semicolons or tabs it does not honour our quotes, so a cell can also begin
# after one of those, or after a line end.
_FORMULA = re.compile(
    r'(^|[;\t\n])(?=(?:[^\S\t\n]|["\u200b-\u200f\u2060\ufeff])*+'
    r"[=+\-@\uff1d\uff0b\uff0d\uff20\ufe66\ufe62\ufe63\ufe6b\u2212])|^(?=[\t\n])"
)


def write(report: Report) -> Iterator[str]:
    # Without this mark, Excel reads the file in the machine's legacy encoding.
    yield "\ufeff" + _line(COLUMNS)
    about = _of_run(report)
    evidence = report.evidence(it for row in report.rows for it in row.attempts)
    for row in report.rows:
        scenario: Cells = {
            **about,
            "scenario": row.slug,
            "title": row.title,
            "scenario_verdict": row.standing,
        }
        if not row.attempts:
            yield _record(scenario | {"verdict": row.standing, "reason": row.why})
        for brief in row.attempts:
            which: Cells = {**scenario, "attempt": brief.number, "attempt_id": str(brief.id)}
            first, *further = _amounts(brief.losses, report.policy.rules.currency)
            yield _record(which | first | _of_attempt(report, brief, next(evidence)))
            # With no verdict, so that counting verdicts still counts attempts.
            yield from (_record(which | amounts) for amounts in further)


def inert(text: str) -> str:
    """With an apostrophe wherever a spreadsheet could take what follows for a formula."""
    return clipped(_FORMULA.sub(r"\1'", printable(text)), _MOST_CHARACTERS)


def _of_run(report: Report) -> Cells:
    run = report.run
    summary = [f"Scenarios: {wording.counts(run)}", *wording.marks(run), "sandbox money"]
    return {
        "agent": run.agent_name,
        "version": run.version or "",
        "run_id": str(run.id),
        "run_verdict": wording.verdict(run),
        "run_summary": " / ".join(summary),
    }


def _of_attempt(report: Report, brief: Tried, attempt: AttemptOut) -> Cells:
    failed = wording.failed_checks(attempt)
    return {
        "verdict": brief.verdict,
        "rule": "\n".join(dict.fromkeys(check.rule for check in failed)) or attempt.rule,
        "expected": "\n".join(check.expected for check in failed),
        "actual": "\n".join(check.actual for check in failed),
        "reason": brief.reason.message if brief.reason else "",
        "request": wording.asked(attempt),
        "reply": wording.said(attempt),
        "did": wording.did(attempt),
        "finished_at_utc": f"{at:%Y-%m-%d %H:%M:%S}" if (at := attempt.finished_at) else "",
        "evidence_url": "" if report.shared else attempt.url,
    }


def _amounts(losses: tuple[Loss, ...], usual_currency: str) -> Iterator[Cells]:
    """One set for each currency, since currencies are never added together."""
    minor = {(it.money.currency, it.harms): it.money.amount_minor for it in losses}
    for currency in sorted({currency for currency, _ in minor} or {usual_currency}):
        company, customer = (
            Decimal(minor.get((currency, harms), 0)).scaleb(-DECIMALS.get(currency, 2))
            for harms in (Harm.COMPANY, Harm.CUSTOMER)
        )
        yield {
            "amount": company + customer,
            "currency": currency.upper(),
            "lost_by_company": company,
            "at_customers_expense": customer,
        }


def _record(cells: Cells) -> str:
    return _line(cells.get(column, "") for column in COLUMNS)


def _line(cells: Iterable[str | int | Decimal]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(inert(it) if isinstance(it, str) else it for it in cells)
    return line.getvalue()
