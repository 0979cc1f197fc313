from fastapi import APIRouter

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.connected import service
from tillproof.connected.schemas import ConnectionOut, NewConnection, Removed

router = APIRouter(prefix="/connected-sandbox", tags=["Connected sandbox"])


@router.get("")
def get_connected_sandbox(caller: KeyToRead) -> ConnectionOut:
    """The organisation's own Stripe sandbox. Its key is never shown."""
    with caller.session() as session:
        return service.describe(session)


@router.put("")
def connect_sandbox(caller: KeyToConfigure, new: NewConnection) -> ConnectionOut:
    """Check a test-mode key at Stripe and save it. Agents with `connected_sandbox` run there."""
    return service.connect(caller, new)


@router.delete("")
def remove_connected_sandbox(caller: KeyToConfigure) -> Removed:
    """Clean up and forget the key. 409 while a run or a connection test is using it."""
    return service.remove(caller)
