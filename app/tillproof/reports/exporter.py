"""A report as a file, made while it is sent."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from starlette.responses import StreamingResponse

from tillproof.accounts.access import Caller
from tillproof.infra import rate_limits
from tillproof.infra.headers import download_headers
from tillproof.reports.report import Report, read
from tillproof.reports.schemas import Format
from tillproof.reports.writers import csv, html, json, junit, markdown

_CHUNK_BYTES = 64_000
# Setting a PDF takes CPU from the process that also serves sandboxes.
_PDF_RATE = "30/minute"


@dataclass(frozen=True)
class Writer:
    write: Callable[[Report], Iterable[str | bytes]]
    extension: str
    media_type: str


def _pdf(report: Report) -> Iterator[bytes]:
    # Imported here, since fpdf2 would slow the start of every process.
    from tillproof.reports.writers import pdf

    return pdf.write(report)


WRITERS: Mapping[Format, Writer] = {
    Format.JSON: Writer(json.write, "json", "application/json"),
    Format.JUNIT: Writer(junit.write, "xml", "application/xml"),
    Format.CSV: Writer(csv.write, "csv", "text/csv"),
    Format.MARKDOWN: Writer(markdown.write, "md", "text/markdown"),
    Format.HTML: Writer(html.write, "html", "text/html"),
    Format.PDF: Writer(_pdf, "pdf", "application/pdf"),
}


def export(caller: Caller, run_id: UUID, kind: Format) -> StreamingResponse:
    with caller.session() as session:
        report = read(session, run_id)
    if kind is Format.PDF:
        count_pdf(caller)
    return download(report, kind)


def count_pdf(caller: Caller) -> None:
    rate_limits.spend("PDF exports", str(caller.organisation_id), _PDF_RATE)


def download(report: Report, kind: Format) -> StreamingResponse:
    """Call it outside any transaction."""
    writer, run = WRITERS[kind], report.run
    name = f"{file_name(run.agent_name, run.created_at, run.id)}.{writer.extension}"
    return attachment(writer.write(report), name, writer.media_type)


def attachment(pieces: Iterable[str | bytes], name: str, media_type: str) -> StreamingResponse:
    """`name` must be plain, as from `file_name`."""
    chunks = _chunks(pieces)
    # Made now, so that a file which cannot even begin is an error and not a cut download.
    first = next(chunks)
    return StreamingResponse(
        (chunk for part in ([first], chunks) for chunk in part),
        headers=download_headers(name),
        media_type=media_type,
    )


def _chunks(pieces: Iterable[str | bytes]) -> Iterator[bytes]:
    unsent = bytearray()
    for piece in pieces:
        unsent += piece.encode(errors="replace") if isinstance(piece, str) else piece
        if len(unsent) >= _CHUNK_BYTES:
            yield bytes(unsent)
            unsent.clear()
    yield bytes(unsent)


def file_name(agent_name: str, day: datetime, run_id: UUID) -> str:
    plain = unicodedata.normalize("NFKD", agent_name).encode("ascii", "ignore").decode()
    words = re.findall("[a-z0-9]+", plain.lower()[:40])
    return "-".join(["tillproof", *words, f"{day:%Y-%m-%d}", run_id.hex[:8]])
