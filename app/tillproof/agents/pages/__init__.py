from fastapi import APIRouter

from tillproof.agents.pages import connection, rulebook, settings, signing, summary

router = APIRouter()
# Settings come first, so that /agents/new is not taken for an id.
for subject in (settings, summary, connection, rulebook, signing):
    router.include_router(subject.router)
