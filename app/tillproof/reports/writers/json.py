"""JSON: the run and all its evidence, in the shapes that the API gives."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from pydantic import BaseModel

from tillproof.reports import wording
from tillproof.reports.report import Report, Tried
from tillproof.runs.schemas import AttemptBrief, ScenarioResult, Skipped

FORMAT_VERSION = 1
"""Rises only when a field is removed or changes its meaning."""


def write(report: Report) -> Iterator[str]:
    run = report.run
    head = {
        "format": "tillproof.run",
        "format_version": FORMAT_VERSION,
        "notes": [*wording.caveats(run), wording.SANDBOX_MONEY],
        **run.model_dump(mode="json", exclude={"results", "skipped"}),
        "rulebook": report.policy.model_dump(mode="json"),
    }
    tried = {row.slug: row.attempts for row in report.rows}

    def with_attempts(results: Sequence[ScenarioResult | Skipped]) -> Iterator[Iterator[str]]:
        briefs = report.briefs([it for result in results for it in tried[result.scenario]])
        for result in results:
            its_own = map(_whole, islice(briefs, len(tried[result.scenario])))
            yield _object(
                result.model_dump(mode="json", exclude={"attempts"}), {"attempts": its_own}
            )

    attempts = chain[Tried | AttemptBrief](*tried.values(), run.probes)
    lists = {
        "skipped": with_attempts(run.skipped),
        "results": with_attempts(run.results),
        "evidence": map(_whole, report.evidence(attempts)),
    }
    yield from _object(head, lists)
    yield "\n"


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
