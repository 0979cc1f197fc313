from fastapi import APIRouter

from tillproof.scenarios.pages import editing, library, scenario

router = APIRouter()
# In this order, so that /scenarios/new and its like are not taken for a scenario's id.
for part in (library, editing, scenario):
    router.include_router(part.router)
