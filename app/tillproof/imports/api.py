from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Response

from tillproof.accounts.auth import KeyToRead, KeyToRun
from tillproof.imports import case_sets, downloads, service
from tillproof.imports.schemas import CaseSetOut, Download, ImportOptions, ImportOut, NewCaseSet
from tillproof.imports.uploads import Uploaded
from tillproof.infra.paging import Page, Paging
from tillproof.runs.api import IdempotencyKey

router = APIRouter(tags=["Imports"])

_FILE = {"type": "string", "format": "binary", "description": "CSV or JSON Lines, up to 5 MB."}
_TWO_FILES: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["transcripts", "actions"],
                    "properties": {"transcripts": _FILE, "actions": _FILE},
                }
            }
        },
    }
}


class ImportQuery(ImportOptions):
    dry_run: bool = False
    """Say what was understood, and store and count nothing."""


@router.post("/case-sets", status_code=201)
def create_case_set(caller: KeyToRun, new: NewCaseSet) -> CaseSetOut:
    """Fix the cases of a signed-off design. Asking again gives the same set."""
    with caller.session() as session:
        return case_sets.describe(session, case_sets.of_design(session, new))


@router.get("/case-sets")
def list_case_sets(caller: KeyToRead, paging: Annotated[Paging, Query()]) -> Page[CaseSetOut]:
    """Newest first."""
    with caller.session() as session:
        return case_sets.list_sets(session, paging)


@router.get("/runs/{run_id}/cases")
def get_cases_of_run(caller: KeyToRead, run_id: UUID) -> CaseSetOut:
    """The set that holds the cases of a stress test or a red team."""
    with caller.session() as session:
        return case_sets.describe(session, case_sets.of_run(session, run_id))


@router.get(
    "/case-sets/{case_set_id}/download",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}, "application/yaml": {}}}},
)
def download_cases(
    caller: KeyToRead, case_set_id: UUID, file: Download = Download.CASES_CSV
) -> Response:
    """The cases with their answer keys, or a blank of either file to bring back."""
    with caller.session() as session:
        return downloads.download(session, case_sets.get(session, case_set_id), file)


@router.post("/case-sets/{case_set_id}/imports", status_code=201, openapi_extra=_TWO_FILES)
def import_results(
    caller: KeyToRun,
    case_set_id: UUID,
    files: Uploaded,
    query: Annotated[ImportQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> ImportOut:
    """Grade transcripts and an action log from another simulator, as one finished run."""
    if query.dry_run:
        response.status_code = 200
        return ImportOut(understood=service.preview(caller, case_set_id, files, query), run=None)
    return service.import_files(caller, case_set_id, files, query, idempotency_key=idempotency_key)
