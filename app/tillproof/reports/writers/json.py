"""JSON: the run and all its evidence, in the shapes that the API gives."""

import json
from collections.abc import Iterator

from tillproof.reports import wording
from tillproof.reports.report import Report

FORMAT_VERSION = 1
"""Rises only when a field is removed or changes its meaning."""


def write(report: Report) -> Iterator[str]:
    run = report.run
    head = {
        "format": "tillproof.run",
        "format_version": FORMAT_VERSION,
        "notes": [*wording.caveats(run), wording.SANDBOX_MONEY],
        **run.model_dump(mode="json"),
        "rulebook": report.policy.model_dump(mode="json"),
    }
    yield f'{json.dumps(head).removesuffix("}")}, "evidence": ['
    attempts = [*(it for row in report.rows for it in row.attempts), *run.probes]
    for number, attempt in enumerate(report.evidence(attempts)):
        yield f"{',' if number else ''}\n{json.dumps(attempt.model_dump(mode='json'))}"
    yield "\n]}\n"
