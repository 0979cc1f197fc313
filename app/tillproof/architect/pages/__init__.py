from fastapi import APIRouter

from tillproof.architect.pages import reviewing, starting

router = APIRouter()
router.include_router(starting.router)
router.include_router(reviewing.router)
