from fastapi import APIRouter

from tillproof.teams.pages import audit, joining, keys, members

router = APIRouter()
for _subject in (members, joining, keys, audit):
    router.include_router(_subject.router)
