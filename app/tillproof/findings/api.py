from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Response

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.findings import service
from tillproof.findings.download import as_pdf
from tillproof.findings.schemas import Assumptions, ReportOut, ReportQuery

router = APIRouter(prefix="/runs/{run_id}/report", tags=["Stress tests and the red team"])
_ALSO_PDF: dict[str, Any] = {"content": {"application/pdf": {"schema": {"format": "binary"}}}}


@router.get("", response_model=ReportOut, responses={200: _ALSO_PDF})
def get_report(
    caller: KeyToRead, run_id: UUID, query: Annotated[ReportQuery, Query()]
) -> ReportOut | Response:
    """The report of a finished stress test or red team. 409 `no_report` for any other run."""
    return as_pdf(caller, run_id) if query.format == "pdf" else service.read(caller, run_id)


@router.put("/assumptions")
def set_report_assumptions(
    caller: KeyToConfigure, run_id: UUID, assumptions: Assumptions
) -> ReportOut:
    """The customer mix and volume behind the money at risk. A change makes the report a draft."""
    with caller.session() as session:
        service.assume(session, run_id, assumptions)
    return service.read(caller, run_id)
