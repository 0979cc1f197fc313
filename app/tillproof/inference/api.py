from fastapi import APIRouter

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.inference import asking, service
from tillproof.inference.schemas import ModelOut, ModelTested, NewModel

router = APIRouter(prefix="/model", tags=["Models"])


@router.get("")
def get_model(caller: KeyToRead) -> ModelOut:
    """The model that drafts and advises for this organisation. Its key is never shown."""
    with caller.session() as session:
        return service.describe(session)


@router.put("")
def save_model(caller: KeyToConfigure, new: NewModel) -> ModelOut:
    """Use the organisation's own key, in place of the operator's gateway."""
    with caller.session() as session:
        return service.save(session, new)


@router.delete("", status_code=204)
def remove_model(caller: KeyToConfigure) -> None:
    """Forget the organisation's own key. The gateway takes over, if the operator has one."""
    with caller.session() as session:
        service.remove(session)


@router.post("/test", responses={502: {"description": "The model gave no answer"}})
async def test_model(caller: KeyToConfigure) -> ModelTested:
    """Ask the model for one word. A 502 says why it gave none."""
    return await asking.try_model(caller.organisation_id)
