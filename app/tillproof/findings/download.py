"""A report as a file."""

from uuid import UUID

from starlette.responses import Response

from tillproof.accounts.access import Caller
from tillproof.findings import service
from tillproof.findings.schemas import ReportOut
from tillproof.reports.exporter import attachment, count_pdf, file_name


def as_pdf(caller: Caller, run_id: UUID) -> Response:
    # Imported here, since fpdf2 would slow the start of every process.
    from tillproof.findings import pdf

    count_pdf(caller)
    report = service.read(caller, run_id)
    return attachment([pdf.write(report)], _name(report, "pdf"), "application/pdf")


def as_json(caller: Caller, run_id: UUID) -> Response:
    report = service.read(caller, run_id)
    return attachment([report.model_dump_json(indent=2)], _name(report, "json"), "application/json")


def _name(report: ReportOut, extension: str) -> str:
    return f"{file_name(report.agent_name, report.finished_at, report.run_id)}-report.{extension}"
