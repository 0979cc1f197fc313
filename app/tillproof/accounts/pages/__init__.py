from fastapi import APIRouter

from tillproof.accounts.pages import (
    account,
    organisations,
    provider,
    resetting,
    signing_in,
    signing_up,
)

router = APIRouter()
for subject in (signing_in, provider, signing_up, resetting, account, organisations):
    router.include_router(subject.router)
