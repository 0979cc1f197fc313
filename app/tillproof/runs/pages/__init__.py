from fastapi import APIRouter

from tillproof.runs.pages import attempt, history, launching, run

router = APIRouter()
# `/runs/new` must come before `/runs/{run_id}`.
for subject in (history, launching, run, attempt):
    router.include_router(subject.router)
