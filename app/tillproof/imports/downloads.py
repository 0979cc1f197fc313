"""The files that go to another simulator."""

import csv
import io
from collections.abc import Iterable, Sequence

from fastapi import Response
from sqlalchemy.orm import Session

from tillproof.core.imports import sheet
from tillproof.core.imports.cases import with_key
from tillproof.core.imports.vocabulary import ACTIONS, TRANSCRIPTS
from tillproof.core.scenarios.files import to_yaml
from tillproof.imports import case_sets
from tillproof.imports.models import CaseSet
from tillproof.imports.schemas import Download
from tillproof.infra.headers import download_headers
from tillproof.reports.writers.csv import inert


def download(session: Session, case_set: CaseSet, file: Download) -> Response:
    match file:
        case Download.CASES_YAML:
            text = to_yaml([with_key(it) for it in case_sets.cases_in(session, case_set)])
        case Download.CASES_CSV:
            text = _csv(sheet.COLUMNS, map(sheet.row_of, case_sets.cases_in(session, case_set)))
        case Download.BLANK_TRANSCRIPTS:
            text = _csv(TRANSCRIPTS.blank, ())
        case Download.BLANK_ACTIONS:
            text = _csv(ACTIONS.blank, ())
    return Response(
        text,
        media_type="application/yaml" if file is Download.CASES_YAML else "text/csv",
        headers=download_headers(file),
    )


def _csv(columns: Sequence[str], rows: Iterable[sheet.Cells]) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, columns)
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {name: inert(it) if isinstance(it, str) else it for name, it in row.items()}
        )
    # Without this mark, Excel reads the file in the machine's legacy encoding.
    return f"\ufeff{out.getvalue()}"
