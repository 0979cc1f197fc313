from fastapi import APIRouter

from tillproof.accounts.auth import KeyToRead
from tillproof.billing import meter

router = APIRouter(tags=["Usage"])


@router.get("/usage")
def get_usage(caller: KeyToRead) -> meter.Usage:
    """The organisation's plan, and how much of it is used."""
    with caller.session() as session:
        return meter.usage(session)
