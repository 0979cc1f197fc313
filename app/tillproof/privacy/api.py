from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from tillproof.accounts.auth import KeyToAdminister, KeyToRead
from tillproof.privacy import export, retention
from tillproof.privacy.schemas import Days, NewRetention, Retention, RetentionPreview

router = APIRouter(tags=["Organisation"])
_ZIP: dict[str, Any] = {"content": {export.MEDIA_TYPE: {"schema": {"format": "binary"}}}}


@router.get("/organisation/export", response_class=Response, responses={200: _ZIP})
def export_organisation(caller: KeyToAdminister) -> Response:
    """Everything but secrets, as a zip of JSON Lines files. Needs the `administer` scope."""
    with caller.session() as session:
        begun = export.begin(session)
    return StreamingResponse(begun.chunks(), headers=begun.headers, media_type=export.MEDIA_TYPE)


@router.get("/organisation/retention")
def get_retention(caller: KeyToRead) -> Retention:
    """How long runs are kept, with their transcripts and results."""
    with caller.session() as session:
        return retention.current(session)


@router.get("/organisation/retention/preview")
def preview_retention(
    caller: KeyToRead, days: Annotated[Days, Query()] = retention.DEFAULT_DAYS
) -> RetentionPreview:
    """How many runs a period would delete now. Nothing is changed."""
    with caller.session() as session:
        return RetentionPreview(days=days, runs_to_delete=retention.runs_older_than(session, days))


@router.put("/organisation/retention")
def choose_retention(caller: KeyToAdminister, new: NewRetention) -> Retention:
    """Needs the `administer` scope. 402 past the plan; 409 if it deletes runs, until confirmed."""
    with caller.session() as session:
        return retention.choose(session, new)
