from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from tillproof.accounts.auth import KeyToAdminister
from tillproof.privacy import export

router = APIRouter(tags=["Organisation"])
_ZIP: dict[str, Any] = {"content": {export.MEDIA_TYPE: {"schema": {"format": "binary"}}}}


@router.get("/organisation/export", response_class=Response, responses={200: _ZIP})
def export_organisation(caller: KeyToAdminister) -> Response:
    """Everything but secrets, as a zip of JSON Lines files. Needs the `administer` scope."""
    with caller.session() as session:
        begun = export.begin(session)
    return StreamingResponse(begun.chunks(), headers=begun.headers, media_type=export.MEDIA_TYPE)
