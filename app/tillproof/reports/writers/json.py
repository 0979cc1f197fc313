"""JSON: the run and all its evidence, in the shapes that the API gives."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from tillproof.reports import wording
from tillproof.reports.report import Report
from tillproof.runs.schemas import ScenarioResult

FORMAT_VERSION = 1
"""Rises only when a field is removed or changes its meaning."""


def write(report: Report) -> Iterator[str]:
    run = report.run
    head = {
        "format": "tillproof.run",
        "format_version": FORMAT_VERSION,
        "notes": [*wording.caveats(run), wording.SANDBOX_MONEY],
        **run.model_dump(mode="json", exclude={"results"}),
        "rulebook": report.policy.model_dump(mode="json"),
    }
    attempts = [*(it for row in report.rows for it in row.attempts), *run.probes]
    lists = {
        "results": map(_result, run.results),
        "evidence": map(_whole, report.evidence(attempts)),
    }
    yield from _object(head, lists)
    yield "\n"


def _result(result: ScenarioResult) -> Iterator[str]:
    fields = result.model_dump(mode="json", exclude={"attempts"})
    return _object(fields, {"attempts": map(_whole, result.attempts)})


def _whole(model: BaseModel) -> Iterator[str]:
    yield json.dumps(model.model_dump(mode="json"))


def _object(
    fields: Mapping[str, Any], lists: Mapping[str, Iterable[Iterator[str]]]
) -> Iterator[str]:
    """The fields, then each list an item at a time, so that no long one is held as text."""
    yield json.dumps(fields).removesuffix("}")
    for name, items in lists.items():
        yield f', "{name}": ['
        for number, pieces in enumerate(items):
            yield ",\n" if number else "\n"
            yield from pieces
        yield "\n]"
    yield "}"
