"""The server's JUnit file, brought into line with the exit code."""

from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from tillproof.cli.client.gate import Row, Standing
from tillproof.cli.client.outcome import Outcome, findings, label
from tillproof.cli.client.results import Verdict
from tillproof.cli.client.text import plain

WHOLE_RUN = "tillproof_run"
_EMPTY = b'<testsuites name="Tillproof"><testsuite name="Tillproof"/></testsuites>'
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def adjusted(export: bytes | None, outcome: Outcome) -> bytes:
    """Red exactly when the gate is. Without an export, the cases come from the outcome."""
    root = fromstring(export or _EMPTY)  # noqa: S314 (expat fetches nothing, and limits entities)
    suite = next(root.iter("testsuite"))
    cases = {case.get("name"): case for case in suite.findall("testcase")}
    if WHOLE_RUN in cases:
        suite.remove(cases[WHOLE_RUN])
    for row in outcome.decision.rows:
        case = cases.get(row.scenario.slug)
        _mark(_case_of(suite, row) if case is None else case, row)
    red = [*suite.iter("failure"), *suite.iter("error")]
    if outcome.trouble or (outcome.verdict is not Verdict.PASS and not red):
        _add_error(suite, outcome.why)
    for properties in suite.findall("properties"):
        SubElement(properties, "property", name="tillproof.gate", value=outcome.verdict)
    return _counted(root, suite)


def without_verdict(why: str) -> bytes:
    root = fromstring(_EMPTY)  # noqa: S314
    _add_error(root[0], why)
    return _counted(root, root[0])


def _mark(case: Element, row: Row) -> None:
    for red in [it for it in case if it.tag in ("failure", "error")]:
        note = f"{label(row)}. {row.note}" if row.excuses else row.note
        if row.excuses:
            red.tag = "skipped"
            red.attrib.pop("type", None)
        if note:
            red.set("message", plain(f"{note} {red.get('message', '')}"))
            red.text = f"{plain(note)}\n{red.text or ''}"


def _case_of(suite: Element, row: Row) -> Element:
    case = _add_case(suite, row.scenario.slug)
    if row.standing is not Standing.PASSED:
        tag = "failure" if row.scenario.verdict is Verdict.FAIL else "error"
        result = SubElement(case, "skipped" if row.standing is Standing.EXCUSED else tag)
        result.set("message", row.scenario.verdict or Verdict.INCONCLUSIVE)
        result.text = "\n".join(
            plain(f"{heading}: {text}")
            for finding in findings(row.scenario)
            for heading, text in {**finding.facts, "Evidence": finding.url}.items()
        )
    return case


def _add_error(suite: Element, message: str) -> None:
    SubElement(_add_case(suite, WHOLE_RUN), "error", message=plain(message))


def _add_case(suite: Element, name: str) -> Element:
    """The schema puts cases before the suite's own output."""
    case = Element("testcase", name=plain(name), classname="tillproof")
    suite.insert(sum(it.tag in ("properties", "testcase") for it in suite), case)
    return case


def _counted(root: Element, suite: Element) -> bytes:
    for element in (root, suite):
        element.set("tests", str(len(suite.findall("testcase"))))
        for total, tag in _TOTALS.items():
            element.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    content: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"
