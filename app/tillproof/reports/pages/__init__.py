from fastapi import APIRouter

from tillproof.reports.pages import members, shared

router = APIRouter()
for subject in (members, shared):
    router.include_router(subject.router)
