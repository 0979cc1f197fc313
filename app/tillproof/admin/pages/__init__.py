from fastapi import APIRouter

from tillproof.admin.pages import organisations, plans, service

router = APIRouter()
for subject in (service, organisations, plans):
    router.include_router(subject.router, prefix="/admin")
