"""The step summary, outputs and annotations of a GitHub Actions job. Elsewhere, nothing."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from tillproof.cli.client.exits import CommandError
from tillproof.cli.client.gate import Standing
from tillproof.cli.client.outcome import Outcome, label, passes
from tillproof.cli.client.results import Verdict
from tillproof.cli.client.text import code, markdown, plain, tell

# GitHub drops a summary of more than 1 MiB, and shows ten annotations of a kind.
_MOST_EXPLAINED, _MOST_ANNOTATIONS = 50, 10


def mask(secret: str) -> None:
    _command("add-mask", secret)


def publish(outcome: Outcome) -> None:
    _append("GITHUB_STEP_SUMMARY", "\n".join(summary(outcome)))
    outputs = {"verdict": outcome.verdict, "exit-code": outcome.exit.value}
    _outputs({**outputs, "run-id": outcome.run.id, "run-url": outcome.run.url})
    for row, (finding, *_) in outcome.explained[:_MOST_ANNOTATIONS]:
        facts = " ".join(f"{heading}: {text}" for heading, text in finding.facts.items())
        level = "warning" if row.excuses else "error"
        _command(level, f"{label(row)} {row.scenario.slug}. {row.note} {facts} {finding.url}")
    if outcome.why:
        _command("error", outcome.why)


def publish_error(error: CommandError) -> None:
    _append("GITHUB_STEP_SUMMARY", f"## Tillproof: no verdict\n\nError: {markdown(str(error))}\n")
    _outputs({"verdict": Verdict.INCONCLUSIVE, "exit-code": error.exit.value})


def summary(outcome: Outcome) -> Iterator[str]:
    yield f"## Tillproof: {outcome.headline}\n"
    yield f"{code(outcome.subject)}: {outcome.counts}. {markdown(outcome.why)}\n"
    yield " · ".join(_link(heading, url) for heading, url in outcome.links.items()) + "\n"
    for remark in outcome.remarks:
        yield f"- Note: {markdown(remark)}"
    for row, findings in outcome.explained[:_MOST_EXPLAINED]:
        yield f"\n### {label(row)} {code(row.scenario.slug)}: {markdown(row.scenario.title)}\n"
        if row.note:
            yield f"Note: {markdown(row.note)}\n"
        for finding in findings:
            for heading, text in finding.facts.items():
                yield f"- **{heading}:** {markdown(text)}"
            yield f"- {_link('Evidence', finding.url)}"
    yield "\n### Scenarios\n\n| Scenario | Verdict | Passed | Note |\n|---|---|---|---|"
    for row in outcome.decision.rows:
        verdict = f"**{label(row)}**" if row.standing is Standing.FAILED else label(row)
        note = markdown(row.note or ("A control." if row.scenario.control else ""))
        yield f"| {markdown(row.scenario.slug)} | {verdict} | {passes(row.scenario)} | {note} |"
    for slug, reason in outcome.run.skipped:
        yield f"| {markdown(slug)} | SKIPPED | - | {markdown(reason)} |"


def _link(text: str, url: str) -> str:
    return f"[{text}]({quote(url, safe=':/?=&%[]')})"


def _outputs(values: dict[str, object]) -> None:
    _append("GITHUB_OUTPUT", "\n".join(f"{key}={plain(str(it))}" for key, it in values.items()))


def _command(name: str, data: str) -> None:
    """The runner reads both streams, and a script may be capturing standard output."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        sys.stderr.write(f"::{name}::{plain(data).replace('%', '%25')}\n")
        sys.stderr.flush()


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("a", encoding="utf-8") as file:
                file.write(f"{text}\n")
        except OSError as error:
            tell(f"Could not write to {variable}: {error.strerror}")
