"""JUnit XML: a test case for each scenario."""

from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from tillproof.core.grading.result import Reason, Verdict
from tillproof.core.phrasing import clipped
from tillproof.reports import wording
from tillproof.reports.report import Report, Row, Standing
from tillproof.reports.text import one_line, printable
from tillproof.runs.schemas import AttemptOut, RunOut

WHOLE_RUN = "tillproof_run"
_MOST_CHARACTERS = 2000


def write(report: Report) -> Iterator[str]:
    run = report.run
    failures = len(report.standing(Standing.FAILED))
    errors = len(report.standing(Standing.INCONCLUSIVE))
    # Such as a run that was stopped after its last pass, or in which all was skipped.
    falsely_green = run.verdict is not Verdict.PASS and not (failures or errors)
    name = run.agent_name + "".join(f" ({mark})" for mark in wording.marks(run))
    totals = _attributes(
        tests=len(report.rows) + falsely_green,
        failures=failures,
        errors=errors + falsely_green,
        skipped=len(report.standing(Standing.SKIPPED) + report.standing(Standing.BY_DESIGN)),
        time=f"{sum(row.seconds for row in report.rows):.3f}",
    )
    about = _attributes(name=name, timestamp=f"{run.created_at:%Y-%m-%dT%H:%M:%S}")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<testsuites name="Tillproof"{totals}>\n<testsuite{about}{totals}>\n<properties>\n'
    for key, value in _properties(run).items():
        yield f"  {_element('property', name=f'tillproof.{key}', value=value)}\n"
    yield "</properties>\n"
    for row, example in report.examples(report.rows):
        yield _case(run, row.slug, row.seconds, _outcome(row, example, run.url))
    if falsely_green:
        message = run.reason.message if run.reason else wording.conclusion(run)
        error = _element("error", f"{message}\nEvidence: {run.url}", message=message)
        yield _case(run, WHOLE_RUN, 0, error)
    summary = [
        f"{wording.verdict(run)}: {wording.counts(run)}.",
        *wording.caveats(run),
        wording.SANDBOX_MONEY,
        run.url,
    ]
    yield _element("system-out", "\n".join(summary))
    yield "\n</testsuite>\n</testsuites>\n"


def _properties(run: RunOut) -> dict[str, object]:
    return {
        "verdict": run.verdict,
        "url": run.url,
        "suite": wording.scope(run),
        "version": run.version or "",
        "prompt_only": str(run.prompt_only).lower(),
        **({"imported": "true"} if run.imported else {}),
        **({"model_voice": "true"} if run.model_voice else {}),
        "partial": str(run.partial).lower(),
        "losses": wording.lost(run.losses),
    }


def _case(run: RunOut, name: str, seconds: float, outcome: str) -> str:
    about = _attributes(name=name, classname=f"tillproof.{run.agent_name}", time=f"{seconds:.3f}")
    return f"<testcase{about}>{outcome}</testcase>\n"


def _outcome(row: Row, example: AttemptOut | None, run_url: str) -> str:
    if row.standing is Standing.PASSED:
        return ""
    if row.standing is Standing.SKIPPED:
        return _element("skipped", message=row.why)
    if row.standing is Standing.BY_DESIGN:
        return _element("skipped", message=f"Inconclusive by design. {row.why}")
    heading = f"{row.title}: {wording.tries(row).lower()}."
    link = f"Evidence: {example.url if example else run_url}"
    if row.standing is Standing.INCONCLUSIVE or not example:
        code = row.reason.code if isinstance(row.reason, Reason) else "inconclusive"
        return _element("error", f"{heading}\n{row.why}\n{link}", message=row.why, type=code)
    lines = [f"{label}: {clipped(it, _MOST_CHARACTERS)}" for label, it in wording.findings(example)]
    if row.losses:
        lines.append(f"Over all attempts: {wording.lost(row.losses)} (sandbox money)")
    first = next(iter(wording.failed_checks(example)), None)
    return _element(
        "failure",
        "\n".join([heading, *lines, link]),
        message=f"Expected: {first.expected} Actual: {first.actual}" if first else heading,
        type=first.code if first else "failed",
    )


def _element(tag: str, text: str = "", /, **attributes: object) -> str:
    return f"<{tag}{_attributes(**attributes)}>{escape(printable(text))}</{tag}>"


def _attributes(**values: object) -> str:
    return "".join(
        f" {name}={quoteattr(one_line(str(value), _MOST_CHARACTERS))}"
        for name, value in values.items()
    )
