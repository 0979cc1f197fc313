from fastapi import APIRouter

from tillproof.stress.pages import choosing, retesting, signing_off

router = APIRouter()
for subject in (choosing, signing_off, retesting):
    router.include_router(subject.router)
