from fastapi import APIRouter

from tillproof.accounts.pages import account, organisations, resetting, signing_in, signing_up

router = APIRouter()
for subject in (signing_in, signing_up, resetting, account, organisations):
    router.include_router(subject.router)
