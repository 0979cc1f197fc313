from fastapi import APIRouter

from tillproof.accounts.auth import Tenant
from tillproof.billing import service
from tillproof.infra.database import tenant_session

router = APIRouter(tags=["Usage"])


@router.get("/usage")
def get_usage(tenant: Tenant) -> service.Usage:
    """The organisation's plan, and how much of it is used."""
    with tenant_session(tenant) as session:
        return service.usage(session)
